"""A list of layers as an ONNX model.

The few messages of onnx.proto that it needs are encoded here, by their field numbers: importing
the `onnx` package would add half a second to every start.
"""

from collections.abc import Sequence

import numpy as np

from lineament.arrays import Floats
from lineament.backends.layers import Architecture

_IR_VERSION, _OPSET, _FLOAT = 8, 17, 1
_INT, _STRING, _INTS = 2, 3, 7

Value = int | str | bytes
Shape = Sequence[int | str]
"""A name stands for a length that may be anything."""


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


def _field(number: int, *values: Value) -> bytes:
    """Protocol Buffers' encoding of a field, repeated for each value."""
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _tensor(name: str, array: Floats) -> bytes:
    return (
        _field(1, *array.shape)
        + _field(2, _FLOAT)
        + _field(8, name)
        + _field(9, array.astype("<f4").tobytes())
    )


def _value_info(name: str, shape: Shape) -> bytes:
    dimensions = _field(1, *(_field(1 if isinstance(n, int) else 2, n) for n in shape))
    return _field(1, name) + _field(2, _field(1, _field(1, _FLOAT) + _field(2, dimensions)))


def _attribute(name: str, value: int | str | list[int]) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + _field(8, *value) + _field(20, _INTS)
    number, kind = (3, _INT) if isinstance(value, int) else (4, _STRING)
    return _field(1, name) + _field(number, value) + _field(20, kind)


def export(
    architecture: Architecture,
    weights: Sequence[Floats],
    biases: Sequence[Floats],
    input_shape: Shape,
    output_shape: Shape,
) -> bytes:
    """Each layer's output is named by its number, and the input is "0"."""
    nodes: list[bytes] = []
    constants: list[bytes] = []

    def apply(
        operator: str, inputs: list[str], out: str = "", **settings: int | str | list[int]
    ) -> str:
        out = out or f"{operator}{len(nodes)}"
        attributes = map(_attribute, settings, settings.values())
        nodes.append(
            _field(1, *inputs) + _field(2, out) + _field(4, operator) + _field(5, *attributes)
        )
        return out

    for index, wire in enumerate(architecture.wiring):
        layer, inputs = wire.layer, [str(wire.source), f"weights{index}", f"biases{index}"]
        constants += [_tensor(inputs[1], weights[index]), _tensor(inputs[2], biases[index])]
        group = layer.channels if layer.depthwise else 1
        output = apply(
            "Conv", inputs, strides=[layer.stride] * 2, pads=[wire.padding] * 4, group=group
        )
        if layer.add is not None:
            added = str(layer.add)
            if wire.enlarge > 1:
                constants.append(_tensor(f"scales{index}", np.array([1.0, 1, 2, 2])))
                added = apply(
                    "Resize",
                    [added, "", f"scales{index}"],
                    coordinate_transformation_mode="asymmetric",
                    nearest_mode="floor",
                )
            output = apply("Add", [output, added])
        apply("Relu" if layer.relu else "Identity", [output], str(index + 1))
    graph = _field(1, *nodes) + _field(2, "filters") + _field(5, *constants)
    graph += _field(11, _value_info("0", input_shape))
    graph += _field(12, _value_info(str(len(weights)), output_shape))
    return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, _field(2, _OPSET))
