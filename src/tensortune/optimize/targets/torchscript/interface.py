"""Give a flat module the parameters and the result of the original's `forward`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from tensortune.core.quantities import shown_shape
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Input, Source, leaves, parts_of
from tensortune.optimize.targets.pytorch.bounds import Bounds

Sizes = Mapping[str, Sequence[int | None]]
"""The shapes to which inputs must keep. None is a free axis."""


def with_interface(
    flat: Any,
    source: Source,
    result: Any,
    outputs: Sequence[str],
    sizes: Sizes,
    repeated: Mapping[str, tuple[str, int]] | None = None,
    members: Mapping[str, Any] | None = None,
    definitions: Sequence[str] = (),
    bounds: Bounds | None = None,
) -> Any:
    """Return a script that checks the inputs' sizes, calls `flat` and rebuilds the result.

    `repeated` has the inputs that come as one row, each with the axis that counts the items.
    `members` are further attributes, and `definitions` the source of further methods.
    """

    class Converted(torch.nn.Module):  # type: ignore[misc]
        pass

    taken = {name: value for name, value in source.arguments.items() if _has_inputs(value)}
    parameters = "".join(f", {name}: {_type(value)}" for name, value in taken.items())
    texts = dict(part for name in taken for part in _accessors(name, taken[name]))
    checks = "".join(_size_check(name, texts[name], sizes[name]) for name in sizes)
    for (name, axis), (low, high) in (bounds or {}).items():
        if axis or name not in (repeated or {}):
            checks += _range_check(name, texts[name], axis, low, high)
    for name, (items, axis) in (repeated or {}).items():
        shape = f"[{texts[items]}.size({axis})] + {texts[name]}.size()[1:]"
        texts[name] += f".expand({shape}).contiguous()"
    arguments = ", ".join(texts.values())
    holder = Converted().eval()
    members = {**(members or {}), "flat": flat}
    attributes = {n: each for n, each in members.items() if isinstance(each, torch.jit.Attribute)}
    for name in sorted(members.keys() - attributes.keys()):
        setattr(holder, name, members[name])
    module = torch.jit._recursive.create_script_module(holder, lambda _: (), share_types=False)
    for name, attribute in attributes.items():
        module._c._register_attribute(name, attribute.type, attribute.value)
    module.define(
        f"def forward(self{parameters}):\n{checks}"
        f"    outputs_ = self.flat.forward({arguments})\n"
        f"    return {_result('output', result, outputs)}\n"
    )
    for definition in definitions:
        module.define(definition)
    return torch.jit._recursive.wrap_cpp_module(module._c)


def _size_check(name: str, text: str, shape: Sequence[int | None]) -> str:
    tests = [f"{text}.dim() != {len(shape)}"]
    tests += [f"{text}.size({n}) != {size}" for n, size in enumerate(shape) if size is not None]
    message = f"This model takes {name} only in the shape {shown_shape(tuple(shape))}."
    return f"    if {' or '.join(tests)}:\n        raise ValueError({message!a})\n"


def _range_check(name: str, text: str, axis: int, low: int, high: int | None) -> str:
    size = f"{text}.size({axis})"
    test = f"{size} < {low}" if high is None else f"{size} < {low} or {size} > {high}"
    message = f"Axis {axis} of {name} is outside the range for which the model was exported."
    return f"    if {test}:\n        raise ValueError({message!a})\n"


def _has_inputs(value: Any) -> bool:
    return any(isinstance(leaf, Input) for _, leaf in leaves("", value))


def _type(value: Any) -> str:
    """Return TorchScript's annotation for an argument. A dataclass becomes a dictionary."""
    if isinstance(value, Input):
        return "Tensor"
    if (parts := parts_of(value)) is None:
        return type(value).__name__
    if isinstance(value, tuple):
        return f"Tuple[{', '.join(map(_type, value))}]"
    item = next(_type(item) for item in parts.values() if _has_inputs(item))
    return f"List[{item}]" if isinstance(value, list) else f"Dict[str, {item}]"


def _accessors(text: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each input's name, and the code that gets it."""
    if isinstance(value, Input):
        yield value.name, text
    for key, item in (parts_of(value) or {}).items():
        yield from _accessors(f"{text}[{key!r}]", item)


def _result(name: str, value: Any, outputs: Sequence[str]) -> str:
    """Return the code that rebuilds a result. What is no tensor is None, or loses its key."""
    if (parts := parts_of(value)) is None:
        is_tensor = isinstance(value, torch.Tensor)
        return f"outputs_[{outputs.index(plain_name(name))}]" if is_tensor else "None"
    texts = {key: _result(f"{name}.{key}", item, outputs) for key, item in parts.items()}
    if not isinstance(value, list | tuple):
        pairs = (f"{key!r}: {text}" for key, text in texts.items() if text != "None")
        return f"{{{', '.join(pairs)}}}"
    return f"({''.join(f'{text}, ' for text in texts.values())})"
