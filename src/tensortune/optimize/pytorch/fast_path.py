"""Convert `torch.nn`'s transformer layers without their fast path, but with its results."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

KERNELS = ("_native_multi_head_attention", "_transformer_encoder_layer_fwd")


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


@contextmanager
def nan_as_in_eager(root: Any, run: Callable[[], object]) -> Iterator[None]:
    """Give NaN for a query whose keys are all masked, in layers that take the fast path in `run`.

    Any other attention gives zeros there, unless it is asked for its weights.
    """
    layers = [each for each in root.modules() if isinstance(each, torch.nn.MultiheadAttention)]
    taken = _given_to_kernels(run) if layers else set()
    with ExitStack() as hooks:
        for layer in (each for each in layers if id(each.in_proj_weight) in taken):
            hooks.enter_context(layer.register_forward_pre_hook(_with_weights, with_kwargs=True))
        yield


def _given_to_kernels(run: Callable[[], object]) -> set[int]:
    """Return the identities of the tensors that the fast path's kernels get."""
    taken = set[int]()

    def watched(kernel: Any, *arguments: Any) -> Any:
        taken.update(id(each) for each in arguments if torch.is_tensor(each))
        return kernel(*arguments)

    with ExitStack() as undo:
        for name in KERNELS:
            undo.callback(setattr, torch, name, kernel := getattr(torch, name))
            setattr(torch, name, partial(watched, kernel))
        run()
    return taken


def _with_weights(layer: Any, args: Any, kwargs: Any) -> Any:
    call = inspect.signature(layer.forward).bind(*args, **kwargs)
    if any(call.arguments.get(name) is not None for name in ("key_padding_mask", "attn_mask")):
        call.arguments["need_weights"] = True
    return call.args, call.kwargs


def _zeroed(checks_mask: bool, layer: Any, args: Any, kwargs: Any, output: Any) -> Any:
    mask = kwargs.get("src_key_padding_mask")
    if mask is None or kwargs.get("src_mask") is not None or output.dim() != 3:
        return output
    is_padding = mask != 0
    if checks_mask:
        is_padding = is_padding & ~((is_padding.long().cumsum(1) > 0) & ~is_padding).any()
    return output.masked_fill(is_padding.unsqueeze(-1), 0)
