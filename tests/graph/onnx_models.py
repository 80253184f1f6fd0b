"""Write ONNX models from text, and run them on onnxruntime."""

import os

import numpy as np
import onnx

from tensortune.core.process.worker import QUIET
from tensortune.graph.formats.onnx.reader import read
from tensortune.graph.inputs import InputOptions

HEADER = '<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1, "ai.onnx.ml": 3, "my": 1]>'


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def parsed(text, **weights):
    model = onnx.parser.parse_model(text if text.startswith("<") else HEADER + text)
    arrays = [onnx.numpy_helper.from_array(np.asarray(a), name) for name, a in weights.items()]
    model.graph.initializer.extend(arrays)
    return model


def saved(folder, model, **options):
    onnx.save(model, folder / "model.onnx", **options)
    return folder / "model.onnx"


def opened(folder, model, **given):
    return read(
        saved(folder, parsed(model) if isinstance(model, str) else model), InputOptions(**given)
    )


def all_nodes(model):
    return [node for graph in model.graph.graphs() for node in graph.nodes]


def shapes(model):
    return {each.name: each.shape for node in all_nodes(model) for each in node.outputs}


def parameter_count(model):
    return sum(each.elements for each in model.stored if each.is_parameter)


def session(proto, **settings):
    os.environ["ORT_DISABLE_TELEMETRY"] = QUIET["ORT_DISABLE_TELEMETRY"]
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    for name, value in settings.items():
        setattr(options, name, value)
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def feeds_of(model):
    return {port.name: np.ones(port.tensor.shape, port.tensor.dtype) for port in model.inputs}


def assert_shapes_are_real(model):
    """Every tensor of the main graph is known, and is what onnxruntime computes."""
    tensors = [each for node in model.graph.nodes for each in node.outputs]
    proto = onnx.load(model.path)
    del proto.graph.value_info[:], proto.graph.output[:]
    proto.graph.output.extend(onnx.ValueInfoProto(name=each.name) for each in tensors)
    arrays = session(proto).run(None, feeds_of(model))
    real = [(t.name, a.dtype.name, a.shape) for t, a in zip(tensors, arrays, strict=True)]
    assert [(each.name, each.dtype, each.shape) for each in tensors] == real
