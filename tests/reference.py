"""The kernels' mathematics in plain NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lineament.backends.layout import CROP_NOISE, PATCH_NOISE


def bilinear(grid, x, y):
    x, y = np.clip(x, 0, grid.shape[1] - 1.001), np.clip(y, 0, grid.shape[0] - 1.001)
    left, top = x.astype(int), y.astype(int)
    above = grid[top, left] * (left + 1 - x) + grid[top, left + 1] * (x - left)
    below = grid[top + 1, left] * (left + 1 - x) + grid[top + 1, left + 1] * (x - left)
    return above * (top + 1 - y) + below * (y - top)


def crop(grey, turn, centre, face_width, side):
    steps = (np.arange(side) - (side - 1) / 2) / face_width
    places = (steps + 1j * steps[:, None]) * turn + centre
    return bilinear(grey.astype(float), places.real, places.imag)


def hog(pixels):
    gradient = (pixels[1:-1, 2:] - pixels[1:-1, :-2]) + 1j * (pixels[2:, 1:-1] - pixels[:-2, 1:-1])
    # A gradient is a sum of its two neighbouring directions; the law of sines gives their lengths.
    away = np.abs(np.angle(gradient * np.exp(-0.25j * np.pi * np.arange(8))[:, None, None]))
    votes = np.abs(gradient) * np.sin((np.pi / 4 - away).clip(0)) / np.sin(np.pi / 4)
    pooling = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64
    return np.sqrt(
        (sliding_window_view(votes, (4, 4), (1, 2))[:, ::2, ::2] * pooling).sum(axis=(3, 4))
    )


def expert_maps(features, centres, experts):
    patches = sliding_window_view(features, (experts.patch,) * 2, (1, 2)).transpose(1, 2, 0, 3, 4)
    patches = patches.reshape(*patches.shape[:2], -1)
    normalised = (patches - patches.mean(2, keepdims=True)) / np.sqrt(
        patches.var(2, keepdims=True) + PATCH_NOISE
    )
    steps, maps = np.arange(experts.window) - experts.window // 2, []
    for centre, weights, bias in zip(centres, experts.weights[0], experts.biases[0], strict=True):
        x, y = centre / experts.spacing + (len(patches) - 1) / 2
        scores = bilinear(normalised @ weights.ravel(), *np.meshgrid(x + steps, y + steps))
        maps.append(1 / (1 + np.exp(-scores - bias)))
    return np.array(maps)


def standardised(pixels):
    return (pixels - pixels.mean()) / np.sqrt(pixels.var() + CROP_NOISE)


def network_logits(pixels, filters):
    outputs = [pixels[None]]
    for wire, weights, biases in zip(
        filters.architecture.wiring, filters.weights, filters.biases, strict=True
    ):
        layer, pad = wire.layer, [(0, 0), *[(wire.padding,) * 2] * 2]
        windows = sliding_window_view(
            np.pad(outputs[wire.source], pad), (layer.kernel,) * 2, (1, 2)
        )
        windows = windows[:, :: layer.stride, :: layer.stride]
        formula = "oyxij,ocij->oyx" if layer.depthwise else "cyxij,ocij->oyx"
        out = np.einsum(formula, windows, weights) + biases[:, None, None]
        if layer.add is not None:
            out += outputs[layer.add].repeat(wire.enlarge, 1).repeat(wire.enlarge, 2)
        outputs.append(out.clip(0) if layer.relu else out)
    return outputs[-1]
