"""onnxruntime, which runs ONNX files."""

from tensortune.optimize.runtimes.onnx.providers import session_line
from tensortune.optimize.runtimes.spec import GpuSupport, RuntimeSpec, Variant

CUDA = Variant("CUDA", session_line({"engine": "cuda"}), {"engine": "cuda"})
RUNTIME = RuntimeSpec(
    "onnx",
    formats=("onnx",),
    packages=("onnxruntime",),
    loader=f"{__name__}.loader",
    set_threads="options = onnxruntime.SessionOptions(); options.intra_op_num_threads = {}",
    gpu=GpuSupport("cuda", (CUDA,), has_tensorrt=True, looks_up_zeros=True),
    triton_backend="onnxruntime",
)
