"""Convert `torch.nn`'s transformer layers without their fast path, but with its results."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch


@contextmanager
def without_fast_path(root: Any) -> Iterator[None]:
    """Turn the fast path off. In it each layer is a single operator, which no exporter knows."""
    before = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with padding_as_in_eager(root):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(before)


@contextmanager
def padding_as_in_eager(root: Any) -> Iterator[None]:
    """Zero an encoder's output at padding, as the fast path does if all of that is on the right."""
    with ExitStack() as hooks:
        for module in root.modules():
            if isinstance(module, torch.nn.TransformerEncoder) and module.use_nested_tensor:
                hook = partial(_zeroed, module.mask_check)
                hooks.enter_context(module.layers[-1].register_forward_hook(hook, with_kwargs=True))
        yield


def _zeroed(checks_mask: bool, layer: Any, args: Any, kwargs: Any, output: Any) -> Any:
    mask = kwargs.get("src_key_padding_mask")
    if mask is None or kwargs.get("src_mask") is not None or output.dim() != 3:
        return output
    is_padding = mask != 0
    if checks_mask:
        is_padding = is_padding & ~((is_padding.long().cumsum(1) > 0) & ~is_padding).any()
    return output.masked_fill(is_padding.unsqueeze(-1), 0)
