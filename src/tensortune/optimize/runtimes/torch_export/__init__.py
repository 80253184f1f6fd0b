"""PyTorch, running a program that `torch.export` has saved."""

from tensortune.optimize.runtimes.spec import RuntimeSpec

RUNTIME = RuntimeSpec("torch.export", ("pt2",), ("torch",), f"{__name__}.loader", is_target=False)
