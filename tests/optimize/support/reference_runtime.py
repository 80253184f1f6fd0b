"""The loader of a second runtime for ONNX files: ONNX's own evaluator."""

from onnx.reference import ReferenceEvaluator

from tensortune.optimize.runtimes.worker import Loaded


def load(artifact, threads):
    model = ReferenceEvaluator(str(artifact.path))
    return Loaded("Reference 1", lambda feeds: lambda: model.run(list(artifact.outputs), feeds))
