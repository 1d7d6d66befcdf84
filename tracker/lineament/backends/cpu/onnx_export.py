"""A list of layers as an ONNX model.

The few messages of onnx.proto that it needs are encoded here: importing the `onnx` package would
add half a second to every start.
"""

from collections.abc import Sequence

import numpy as np

from lineament.arrays import Floats
from lineament.backends.layers import Architecture

INPUT = "input"
OUTPUT = "output"

_IR_VERSION = 8
_OPSET = 17
_FLOAT_TENSOR = 1
_INT_ATTRIBUTE = 2
_STRING_ATTRIBUTE = 3
_INTS_ATTRIBUTE = 7

# The numbers that onnx.proto gives to the fields of its messages.
_FIELD_NUMBERS = {
    "Attribute": {"name": 1, "i": 3, "s": 4, "ints": 8, "type": 20},
    "Dimension": {"dim_value": 1, "dim_param": 2},
    "Graph": {"node": 1, "name": 2, "initializer": 5, "input": 11, "output": 12},
    "Model": {"ir_version": 1, "graph": 7, "opset_import": 8},
    "Node": {"input": 1, "output": 2, "op_type": 4, "attribute": 5},
    "OperatorSetId": {"version": 2},
    "Tensor": {"dims": 1, "data_type": 2, "name": 8, "raw_data": 9},
    "TensorShape": {"dim": 1},
    "TensorType": {"elem_type": 1, "shape": 2},
    "Type": {"tensor_type": 1},
    "ValueInfo": {"name": 1, "type": 2},
}

# Protocol Buffers' wire types.
_VARINT = 0
_LENGTH_AND_BYTES = 2

Value = int | str | bytes
Setting = int | str | list[int]
Shape = Sequence[int | str]
"""A name stands for a length that may be anything."""


def export(
    architecture: Architecture,
    weights: Sequence[Floats],
    biases: Sequence[Floats],
    input_shape: Shape,
    output_shape: Shape,
) -> bytes:
    """The bytes of a model that reads `INPUT` and writes `OUTPUT`."""
    graph = _Graph()
    outputs = [INPUT]  # of each layer, by its number
    for wire, layer_weights, layer_biases in zip(architecture.wiring, weights, biases, strict=True):
        layer = wire.layer
        output = graph.node(
            "Conv",
            [outputs[wire.source], graph.constant(layer_weights), graph.constant(layer_biases)],
            strides=[layer.stride] * 2,
            pads=[wire.padding] * 4,
            group=layer.channels if layer.depthwise else 1,
        )
        if layer.add is not None:
            added = outputs[layer.add]
            if wire.enlarge > 1:
                scales = graph.constant(np.array([1, 1, wire.enlarge, wire.enlarge], np.float32))
                added = graph.node(
                    "Resize",
                    [added, "", scales],
                    coordinate_transformation_mode="asymmetric",
                    nearest_mode="floor",
                )
            output = graph.node("Add", [output, added])
        is_last = len(outputs) == len(weights)
        activation = "Relu" if layer.relu else "Identity"
        outputs.append(graph.node(activation, [output], output=OUTPUT if is_last else ""))
    return _message(
        "Model",
        ir_version=_IR_VERSION,
        graph=graph.encode(input_shape, output_shape),
        opset_import=_message("OperatorSetId", version=_OPSET),
    )


class _Graph:
    """Collects nodes and constants. Adding one gives the name by which later nodes read it."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def constant(self, array: Floats) -> str:
        name = f"constant{len(self._constants)}"
        data = array.astype("<f4").tobytes()
        self._constants.append(
            _message("Tensor", dims=array.shape, data_type=_FLOAT_TENSOR, name=name, raw_data=data)
        )
        return name

    def node(self, operator: str, inputs: list[str], output: str = "", **settings: Setting) -> str:
        output = output or f"{operator}{len(self._nodes)}"
        attributes = [_attribute(name, value) for name, value in settings.items()]
        self._nodes.append(
            _message("Node", input=inputs, output=output, op_type=operator, attribute=attributes)
        )
        return output

    def encode(self, input_shape: Shape, output_shape: Shape) -> bytes:
        return _message(
            "Graph",
            node=self._nodes,
            name="filters",
            initializer=self._constants,
            input=_value_info(INPUT, input_shape),
            output=_value_info(OUTPUT, output_shape),
        )


def _attribute(name: str, value: Setting) -> bytes:
    if isinstance(value, list):
        return _message("Attribute", name=name, ints=value, type=_INTS_ATTRIBUTE)
    if isinstance(value, int):
        return _message("Attribute", name=name, i=value, type=_INT_ATTRIBUTE)
    return _message("Attribute", name=name, s=value, type=_STRING_ATTRIBUTE)


def _value_info(name: str, shape: Shape) -> bytes:
    dimensions = _message("TensorShape", dim=[_dimension(length) for length in shape])
    tensor_type = _message("TensorType", elem_type=_FLOAT_TENSOR, shape=dimensions)
    return _message("ValueInfo", name=name, type=_message("Type", tensor_type=tensor_type))


def _dimension(length: int | str) -> bytes:
    if isinstance(length, int):
        return _message("Dimension", dim_value=length)
    return _message("Dimension", dim_param=length)


def _message(kind: str, **fields: Value | Sequence[Value]) -> bytes:
    """Protocol Buffers' encoding of a message. A list or a tuple is a repeated field."""
    parts = []
    for name, given in fields.items():
        number = _FIELD_NUMBERS[kind][name]
        values = [given] if isinstance(given, int | str | bytes) else given
        for value in values:
            if isinstance(value, int):
                parts += [_varint(number << 3 | _VARINT), _varint(value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | _LENGTH_AND_BYTES), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first. A byte's top bit says that more follow."""
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
