"""A network as an ONNX model, in floats or in int8."""

import math

import numpy as np

from lineament.backends.cpu.onnx_graph import INPUT, RUNTIME_DOMAIN, Graph, Setting, Shape
from lineament.backends.layers import Wiring
from lineament.backends.network import Network
from lineament.backends.quantisation import Grid, WholeLayer

_PIXELS_AT_ONCE = 4
_SAME_LENGTH = 0  # to Reshape
_WHAT_REMAINS = -1


def export(network: Network, input_shape: Shape, output_shape: Shape) -> bytes:
    graph = Graph()
    add_layers = _add_whole_layers if network.whole_layers else _add_float_layers
    return graph.encode(add_layers(graph, network), input_shape, output_shape)


def _add_float_layers(graph: Graph, network: Network) -> str:
    """The name of the last layer's output."""
    outputs = [INPUT]  # of each layer, by its number
    wiring = network.architecture.wiring
    for wire, weights, biases in zip(wiring, network.weights, network.biases, strict=True):
        inputs = [outputs[wire.source], graph.constant(weights), graph.constant(biases)]
        output = graph.node("Conv", inputs, "", **_convolution_settings(wire))
        if wire.layer.add is not None:
            added = outputs[wire.layer.add]
            if wire.enlarge > 1:
                scales = graph.constant(np.array([1, 1, wire.enlarge, wire.enlarge], np.float32))
                added = graph.node(
                    "Resize",
                    [added, "", scales],
                    coordinate_transformation_mode="asymmetric",
                    nearest_mode="floor",
                )
            output = graph.node("Add", [output, added])
        outputs.append(graph.node("Relu", [output]) if wire.layer.relu else output)
    return outputs[-1]


def _add_whole_layers(graph: Graph, network: Network) -> str:
    """The name of the last layer's output, in floats again. Until then, channels come last."""
    architecture = network.architecture
    layers = network.whole_layers
    crop = graph.node("QuantizeLinear", [INPUT, *_grid(graph, layers[0].source)])
    outputs = [graph.node("Transpose", [crop], perm=[0, 2, 3, 1])]
    for wire, layer in zip(architecture.wiring, layers, strict=True):
        source = outputs[wire.source]
        if wire.source == 0:
            pixels = math.gcd(_PIXELS_AT_ONCE, architecture.coarsest // wire.layer.stride)
            output = _convolve_crop(graph, source, wire, layer, pixels)
        else:
            output = _convolve(graph, source, layer, _convolution_settings(wire))
        if wire.layer.add is not None:
            added = outputs[wire.layer.add]
            if wire.enlarge > 1:
                added = _doubled(graph, added, like=output)
            inputs = [output, *_grid(graph, layer.sum), added, *_grid(graph, layer.added)]
            output = graph.node("QLinearAdd", inputs + _grid(graph, layer.output), RUNTIME_DOMAIN)
        outputs.append(output)
    last = graph.node("Transpose", [outputs[-1]], perm=[0, 3, 1, 2])
    return graph.node("DequantizeLinear", [last, *_grid(graph, layers[-1].output)])


def _convolution_settings(wire: Wiring) -> dict[str, Setting]:
    layer = wire.layer
    return {
        "strides": [layer.stride] * 2,
        "pads": [wire.padding] * 4,
        "group": layer.channels if layer.depthwise else 1,
    }


def _grid(graph: Graph, grid: Grid) -> list[str]:
    return [graph.constant(grid.step), graph.constant(np.uint8(grid.zero))]


def _convolve(graph: Graph, source: str, layer: WholeLayer, settings: dict[str, Setting]) -> str:
    inputs = [
        source,
        *_grid(graph, layer.source),
        graph.constant(layer.weights),
        graph.constant(layer.weight_steps),
        graph.constant(np.zeros(len(layer.weights), np.int8)),
        *_grid(graph, layer.sum),
        graph.constant(layer.biases),
    ]
    return graph.node("QLinearConv", inputs, RUNTIME_DOMAIN, channels_last=1, **settings)


def _convolve_crop(graph: Graph, crop: str, wire: Wiring, layer: WholeLayer, pixels: int) -> str:
    """The same sums, several output pixels at once: one grey channel is slow to gather.

    A run of the crop's pixels is read as the channels of one wide pixel, and so is the output.
    """
    channels, _, kernel, _ = layer.weights.shape
    stride = wire.layer.stride
    run = pixels * stride
    margin = math.ceil(wire.padding / run)  # in runs, on each side
    taps = 2 * margin + 1
    spread = np.zeros((pixels, channels, kernel, taps * run), np.int8)
    for pixel in range(pixels):
        first = margin * run + pixel * stride - wire.padding
        spread[pixel, ..., first : first + kernel] = layer.weights[:, 0]
    wide_layer = layer._replace(
        weights=spread.reshape(-1, kernel, taps, run).transpose(0, 3, 1, 2),
        weight_steps=np.tile(layer.weight_steps, pixels),
        biases=np.tile(layer.biases, pixels),
    )
    settings: dict[str, Setting] = {"strides": [stride, 1], "pads": [wire.padding, margin] * 2}
    wide = _convolve(graph, _with_channels(graph, crop, run), wide_layer, settings)
    return _with_channels(graph, wide, channels)


def _with_channels(graph: Graph, image: str, channels: int) -> str:
    """The same bytes, with each row cut into pixels of that many channels."""
    shape = np.array([_SAME_LENGTH, _SAME_LENGTH, _WHAT_REMAINS, channels], np.int64)
    return graph.node("Reshape", [image, graph.constant(shape)])


def _doubled(graph: Graph, image: str, like: str) -> str:
    """Each pixel twice, and then each row twice. It is faster than Resize on bytes."""
    pixels_twice = graph.node("Concat", [image, image], axis=3)
    rows_twice = graph.node("Concat", [pixels_twice, pixels_twice], axis=2)
    return graph.node("Reshape", [rows_twice, graph.node("Shape", [like])])
