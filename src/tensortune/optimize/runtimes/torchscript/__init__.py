"""PyTorch, running a TorchScript file."""

from tensortune.optimize.runtimes.spec import GpuSupport, RuntimeSpec, Variant

# A module that is saved after this step does not load again, so it cannot be a candidate.
FOR_INFERENCE = Variant(
    "optimize_for_inference",
    "model = torch.jit.optimize_for_inference(model)",
    {"optimize_for_inference": True},
)
CUDA = Variant("CUDA", 'model = torch.jit.load(path, map_location="cuda")', {"engine": "torch"})
RUNTIME = RuntimeSpec(
    "torchscript",
    formats=("torchscript",),
    packages=("torch",),
    loader=f"{__name__}.loader",
    set_threads="torch.set_num_threads({})",
    variants=(FOR_INFERENCE,),
    gpu=GpuSupport("torch", (CUDA,)),
    triton_backend="pytorch",
)
