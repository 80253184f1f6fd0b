"""Build the fp16 candidate, with onnxruntime's converter."""

from pathlib import Path

from onnxruntime.transformers.float16 import DEFAULT_OP_BLOCK_LIST, convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from tensortune.optimize.targets.onnx.candidate_files import first_file, write_like
from tensortune.optimize.targets.onnx.sessions import simplify
from tensortune.optimize.types import Artifact, BuildContext, Options

LARGEST_CONSTANT = 2.0**15
"""Half of float16's range, so that a mask of -3e38 stays finite when a score is added to it."""
OVERFLOWING = ["Pow", "Exp", "ReduceSum", "ReduceSumSquare", "ReduceL2", "ReduceMean", "Sqrt"]


def convert(folder: Path, context: BuildContext, original: Artifact, options: Options) -> list[str]:
    start = first_file(context, original)
    model = convert_float_to_float16(
        simplify(start),
        max_finite_val=LARGEST_CONSTANT,
        keep_io_types=True,
        op_block_list=[*DEFAULT_OP_BLOCK_LIST, *OVERFLOWING],
    )
    tidied = OnnxModel(model)
    tidied.remove_cascaded_cast_nodes()
    tidied.topological_sort()
    told = (
        "Weights and activations are float16. Inputs, outputs, and powers and sums that could "
        "overflow keep their types."
    )
    return [told, *write_like(start, tidied.model, folder, options)]
