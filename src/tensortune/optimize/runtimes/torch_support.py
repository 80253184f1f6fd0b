"""What PyTorch's runtimes share."""

from typing import Any

import torch


def start_torch(threads: int | None) -> str:
    torch.set_grad_enabled(False)
    torch.set_num_threads(threads or torch.get_num_threads())
    return f"PyTorch {torch.__version__}"


def as_output(value: Any) -> Any:
    """NumPy has no bfloat16, and a container that the graph does not spell out is one output."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        parts = [torch.as_tensor(as_output(item)).flatten() for item in items]
        return torch.cat(parts or [torch.empty(0)])
    if not isinstance(value, torch.Tensor):
        return value
    return (value.float() if value.dtype == torch.bfloat16 else value).detach()
