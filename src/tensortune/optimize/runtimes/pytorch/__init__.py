"""Eager PyTorch, which runs a model that is given as code."""

from tensortune.optimize.runtimes.spec import GpuSupport, RuntimeSpec, Variant

COMPILE = Variant(
    "torch.compile",
    "torch._inductor.config.freezing = True; model = torch.compile(model, dynamic=False)",
    {"compile": True},
    builds=True,
    compiles_each_shape=True,
)
CUDA = Variant("CUDA", "model.cuda()  # And the inputs.", {"engine": "torch"})
CUDA_FP16 = Variant(
    "CUDA fp16", 'with torch.autocast("cuda"): model.cuda()(...)', {"engine": "torch", "fp16": True}
)
RUNTIME = RuntimeSpec(
    "pytorch",
    formats=("eager",),
    packages=("torch",),
    loader=f"{__name__}.loader",
    is_target=False,
    compiled=COMPILE,
    gpu=GpuSupport("torch", (CUDA, CUDA_FP16)),
)
