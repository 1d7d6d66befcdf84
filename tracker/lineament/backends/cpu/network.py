"""A list of layers, exported to ONNX and run by onnxruntime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

from lineament.arrays import Floats
from lineament.backends.base import Work
from lineament.backends.layers import Architecture

onnxruntime.disable_telemetry_events()


def bind_network(
    architecture: Architecture,
    weights: Sequence[Floats],
    biases: Sequence[Floats],
    crops: Floats,
    logits: Floats,
) -> Work:
    """A call that reads `crops` and writes `logits` where they lie, on the calling thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = _export(architecture, weights, biases, crops.shape, logits.shape)
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    binding, wrap = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
    values = wrap(crops), wrap(logits)
    binding.bind_ortvalue_input("0", values[0])
    binding.bind_ortvalue_output(str(len(weights)), values[1])

    def run(_kept_alive: object = values) -> None:
        session.run_with_iobinding(binding)

    return run


def _export(
    architecture: Architecture,
    weights: Sequence[Floats],
    biases: Sequence[Floats],
    input_shape: Sequence[int],
    output_shape: Sequence[int],
) -> bytes:
    nodes: list[NodeProto] = []
    constants = [numpy_helper.from_array(np.array([1, 1, 2, 2], np.float32), "double")]

    def apply(operator: str, *inputs: str, out: str = "", **attributes: object) -> str:
        out = out or f"{operator}{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [out], **attributes))  # type: ignore[arg-type]
        return out

    for index, wire in enumerate(architecture.wiring):
        layer = wire.layer
        constants.append(numpy_helper.from_array(weights[index], f"weights{index}"))
        constants.append(numpy_helper.from_array(biases[index], f"biases{index}"))
        output = apply(
            "Conv",
            *(str(wire.source), f"weights{index}", f"biases{index}"),
            strides=[layer.stride] * 2,
            pads=[wire.padding] * 4,
            group=layer.channels if layer.depthwise else 1,
        )
        if layer.add is not None:
            added = str(layer.add)
            if wire.enlarge > 1:
                repeat = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
                added = apply("Resize", added, "", "double", **repeat)
            output = apply("Add", output, added)
        apply("Relu" if layer.relu else "Identity", output, out=str(index + 1))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("0", input_shape), (str(len(weights)), output_shape))
    ]
    graph = helper.make_graph(nodes, "filters", ends[0], ends[1], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())
