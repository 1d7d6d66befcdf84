"""The kernels' mathematics in plain NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lineament.backends.layout import CROP_NOISE, PATCH_NOISE


def bilinear(grid, x, y):
    """A grid's values between its cells. Its edge repeats."""
    x = np.clip(x, 0, grid.shape[1] - 1.001)
    y = np.clip(y, 0, grid.shape[0] - 1.001)
    left = x.astype(int)
    top = y.astype(int)
    above = grid[top, left] * (left + 1 - x) + grid[top, left + 1] * (x - left)
    below = grid[top + 1, left] * (left + 1 - x) + grid[top + 1, left + 1] * (x - left)
    return above * (top + 1 - y) + below * (y - top)


def crop(grey, turn, centre, face_width, side):
    """The upright crop of the face that a complex turn and centre place in the image."""
    steps = (np.arange(side) - (side - 1) / 2) / face_width
    places = (steps + 1j * steps[:, None]) * turn + centre
    return bilinear(grey.astype(float), places.real, places.imag)


def hog(pixels):
    """`(8, cells, cells)` features."""
    across = pixels[1:-1, 2:] - pixels[1:-1, :-2]
    down = pixels[2:, 1:-1] - pixels[:-2, 1:-1]
    gradient = across + 1j * down
    # A gradient is a sum of its two neighbouring directions; the law of sines gives their lengths.
    directions = np.exp(0.25j * np.pi * np.arange(8))[:, None, None]
    angles = np.abs(np.angle(gradient * directions.conj()))
    votes = np.abs(gradient) * np.sin((np.pi / 4 - angles).clip(0)) / np.sin(np.pi / 4)
    pooling = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64
    cells = sliding_window_view(votes, (4, 4), axis=(1, 2))[:, ::2, ::2]
    return np.sqrt((cells * pooling).sum(axis=(3, 4)))


def expert_maps(features, centres, experts):
    """Eqs. 2 and 3: the first view's response map around each of `centres`."""
    patches = sliding_window_view(features, (experts.patch, experts.patch), axis=(1, 2))
    _, rows, columns, _, _ = patches.shape
    patches = patches.transpose(1, 2, 0, 3, 4).reshape(rows, columns, -1)
    deviations = np.sqrt(patches.var(axis=2, keepdims=True) + PATCH_NOISE)
    normalised = (patches - patches.mean(axis=2, keepdims=True)) / deviations
    steps = np.arange(experts.window) - experts.window // 2
    maps = []
    for centre, weights, bias in zip(centres, experts.weights[0], experts.biases[0], strict=True):
        x, y = centre / experts.spacing + (rows - 1) / 2
        scores = bilinear(normalised @ weights.ravel(), *np.meshgrid(x + steps, y + steps))
        maps.append(1 / (1 + np.exp(-scores - bias)))
    return np.array(maps)


def standardised(pixels):
    return (pixels - pixels.mean()) / np.sqrt(pixels.var() + CROP_NOISE)


def convolution(source, weights, wire):
    layer = wire.layer
    margin = (wire.padding, wire.padding)
    padded = np.pad(source, [(0, 0), margin, margin])
    windows = sliding_window_view(padded, (layer.kernel, layer.kernel), axis=(1, 2))
    windows = windows[:, :: layer.stride, :: layer.stride]
    return np.einsum("oyxij,ocij->oyx" if layer.depthwise else "cyxij,ocij->oyx", windows, weights)


def network_logits(pixels, network):
    """The last layer's `(channels, rows, columns)`, in floats even if the network has ranges."""
    outputs = [pixels[None]]
    wiring = network.architecture.wiring
    for wire, weights, biases in zip(wiring, network.weights, network.biases, strict=True):
        out = convolution(outputs[wire.source], weights, wire) + biases[:, None, None]
        if wire.layer.add is not None:
            out += outputs[wire.layer.add].repeat(wire.enlarge, axis=1).repeat(wire.enlarge, axis=2)
        outputs.append(out.clip(0) if wire.layer.relu else out)
    return outputs[-1]


def int8_logits(pixels, network):
    """The same in whole numbers. Each is a byte less its grid's zero."""

    def onto(grid, steps):
        return np.rint(steps).clip(-grid.zero, 255 - grid.zero).astype(np.float32)

    layers = network.whole_layers
    outputs = [onto(layers[0].source, pixels[None].astype(np.float32) / layers[0].source.step)]
    for wire, layer in zip(network.architecture.wiring, layers, strict=True):
        sums = convolution(outputs[wire.source].astype(int), layer.weights.astype(int), wire)
        sums = (sums + layer.biases[:, None, None]).astype(np.float32)
        multipliers = layer.source.step * layer.weight_steps / layer.sum.step
        out = onto(layer.sum, sums * multipliers[:, None, None])
        if wire.layer.add is not None:
            added = outputs[wire.layer.add]
            added = added.repeat(wire.enlarge, axis=1).repeat(wire.enlarge, axis=2)
            total = out.astype(float) * layer.sum.step + added.astype(float) * layer.added.step
            out = onto(layer.output, total / layer.output.step)
        outputs.append(out)
    return outputs[-1] * layers[-1].output.step
