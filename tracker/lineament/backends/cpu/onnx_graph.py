"""Writing an ONNX model.

The few messages of onnx.proto that it needs are encoded here: importing the `onnx` package would
add half a second to every start.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

INPUT = "input"
OUTPUT = "output"

_IR_VERSION = 8
_OPSET = 17
RUNTIME_DOMAIN = "com.microsoft"
"""Of the operators that onnxruntime has and ONNX lacks."""
_TENSOR_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_INT_ATTRIBUTE = 2
_STRING_ATTRIBUTE = 3
_INTS_ATTRIBUTE = 7

# The numbers that onnx.proto gives to the fields of its messages.
_FIELD_NUMBERS = {
    "Attribute": {"name": 1, "i": 3, "s": 4, "ints": 8, "type": 20},
    "Dimension": {"dim_value": 1, "dim_param": 2},
    "Graph": {"node": 1, "name": 2, "initializer": 5, "input": 11, "output": 12},
    "Model": {"ir_version": 1, "graph": 7, "opset_import": 8},
    "Node": {"input": 1, "output": 2, "op_type": 4, "attribute": 5, "domain": 7},
    "OperatorSetId": {"domain": 1, "version": 2},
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


class Graph:
    """Collects nodes and constants. Adding one gives the name by which later nodes read it."""

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        name = f"constant{len(self._constants)}"
        kind = _TENSOR_TYPES[array.dtype.name]
        data = array.tobytes()
        tensor = _message("Tensor", dims=array.shape, data_type=kind, name=name, raw_data=data)
        self._constants.append(tensor)
        return name

    def node(self, operator: str, inputs: list[str], domain: str = "", **settings: Setting) -> str:
        output = f"{operator}{len(self._nodes)}"
        attributes = [_attribute(name, value) for name, value in settings.items()]
        node = _message(
            "Node",
            input=inputs,
            output=output,
            op_type=operator,
            attribute=attributes,
            domain=domain,
        )
        self._nodes.append(node)
        return output

    def encode(self, last: str, input_shape: Shape, output_shape: Shape) -> bytes:
        """The bytes of a model that reads `INPUT`, and writes the node `last` to `OUTPUT`."""
        naming = _message("Node", input=last, output=OUTPUT, op_type="Identity")
        graph = _message(
            "Graph",
            node=[*self._nodes, naming],
            name="filters",
            initializer=self._constants,
            input=_value_info(INPUT, input_shape),
            output=_value_info(OUTPUT, output_shape),
        )
        operator_sets = [
            _message("OperatorSetId", version=_OPSET),
            _message("OperatorSetId", domain=RUNTIME_DOMAIN, version=1),
        ]
        return _message("Model", ir_version=_IR_VERSION, graph=graph, opset_import=operator_sets)


def _attribute(name: str, value: Setting) -> bytes:
    if isinstance(value, list):
        return _message("Attribute", name=name, ints=value, type=_INTS_ATTRIBUTE)
    if isinstance(value, int):
        return _message("Attribute", name=name, i=value, type=_INT_ATTRIBUTE)
    return _message("Attribute", name=name, s=value, type=_STRING_ATTRIBUTE)


def _value_info(name: str, shape: Shape) -> bytes:
    dimensions = _message("TensorShape", dim=[_dimension(length) for length in shape])
    tensor_type = _message("TensorType", elem_type=_TENSOR_TYPES["float32"], shape=dimensions)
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
