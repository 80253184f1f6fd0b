"""Bind examples and the names of inputs to the parameters of `forward`."""

import inspect
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from inspect import Parameter, Signature
from typing import Any

import numpy as np
import torch

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.source import Input, Source, leaves, mapped

VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def signature_of(module: Any, method: str = "forward") -> Signature:
    """Return the parameters of a method, whether it is Python or TorchScript."""
    function = getattr(module, method)
    if not hasattr(function, "schema"):
        return inspect.signature(function)
    return Signature(
        [
            Parameter(
                each.name,
                Parameter.POSITIONAL_OR_KEYWORD,
                default=each.default_value if each.has_default_value() else Parameter.empty,
            )
            for each in function.schema.arguments[1:]
        ]
    )


def by_parameter(module: Any, examples: Any) -> dict[str, Any]:
    """Return the examples as tensors and constants. Those for `*args` are `args_0` and so on."""
    if examples is None:
        return {}
    signature, fitting, fault = signature_of(module), [], None
    for ordered, named in _readings(mapped("", examples, _as_tensor)):
        try:
            fitting.append(signature.bind(*ordered, **named))
        except TypeError as error:
            fault = fault or error
    if not fitting:
        takes = ", ".join(signature.parameters)
        raise UsageError(f"The example inputs do not fit forward({takes}): {fault}.")
    if len(fitting) > 1 and not (type(examples) is tuple and len(fitting) == 2):
        fitting = [next((each for each in fitting if _runs(module, each)), fitting[0])]
    values: dict[str, Any] = {}
    for name, value in fitting[0].arguments.items():
        kind = signature.parameters[name].kind
        if kind is Parameter.VAR_POSITIONAL:
            values |= {f"{name}_{index}": item for index, item in enumerate(value)}
        else:
            values |= value if kind is Parameter.VAR_KEYWORD else {name: value}
    return values


def _as_tensor(_: str, leaf: Any) -> Any:
    return torch.tensor(leaf.copy()) if isinstance(leaf, np.ndarray) else leaf


def _readings(examples: Any) -> Iterable[tuple[Any, Mapping[str, Any]]]:
    """Yield each way to pass examples. A container may hold the arguments, or be the only one."""
    if isinstance(examples, Mapping) and all(isinstance(key, str) for key in examples):
        yield (), examples
    if isinstance(examples, list | tuple):
        yield examples, {}
        if [type(each) for each in examples] == [tuple, dict]:
            yield examples[0], examples[1]
    yield (examples,), {}


def _runs(module: Any, bound: inspect.BoundArguments) -> bool:
    ordered, named = mapped("", (bound.args, bound.kwargs), _copied)
    with suppress(Exception), torch.no_grad():
        module(*ordered, **named)
        return True
    return False


def _copied(_: str, leaf: Any) -> Any:
    return leaf.clone() if isinstance(leaf, torch.Tensor) else leaf


def tensors_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: leaf for name, leaf in leaves("", values) if isinstance(leaf, torch.Tensor)}


def bind_source(
    module: Any, signature: Signature, values: Mapping[str, Any], names: Collection[str]
) -> Source:
    """Return a source with an `Input` for each tensor among the values.

    `values` come from `by_parameter`. Those `names` that they lack are further inputs.
    """

    def stand_in(name: str, leaf: Any) -> Any:
        return Input(name) if isinstance(leaf, torch.Tensor) or name in names else leaf

    arguments = {name: mapped(name, value, stand_in) for name, value in values.items()}
    known = Source(module, arguments).inputs
    further = nested([name for name in names if name not in known])
    for parameter in further.keys() & arguments.keys():
        name = next(leaf.name for _, leaf in leaves("", further[parameter]))
        raise _unknown(name, known)
    return _ordered(module, signature, arguments | further)


def nested(names: Collection[str], prefix: str = "") -> dict[str, Any]:
    """Nest `Input`s by their names: `pair.0` is in a tuple, and `batch.ids` in a dictionary."""
    arguments: dict[str, Any] = {}
    for key in dict.fromkeys(name.removeprefix(prefix).partition(".")[0] for name in names):
        if (name := prefix + key) in names:
            arguments[key] = Input(name)
            continue
        parts = nested([each for each in names if each.startswith(f"{name}.")], f"{name}.")
        indices = list(map(str, range(len(parts))))
        arguments[key] = tuple(map(parts.get, indices)) if set(parts) == set(indices) else parts
    return arguments


def _ordered(module: Any, signature: Signature, arguments: Mapping[str, Any]) -> Source:
    """Put the arguments in the signature's order, and count those that must be positional."""
    plain = {name: p for name, p in signature.parameters.items() if p.kind not in VARIADIC}
    variadic = {p.kind: name for name, p in signature.parameters.items() if p.kind in VARIADIC}
    starred, keywords = map(variadic.get, VARIADIC)
    others = [name for name in arguments if name not in plain]
    if others and not variadic:
        raise _unknown(others[0], plain)
    extra = [n for n in others if starred and (not keywords or re.fullmatch(rf"{starred}_\d+", n))]
    if missing := [n for n, p in plain.items() if p.default is p.empty and n not in arguments]:
        raise lacking(missing)
    leading = {
        name: arguments.get(name, each.default)
        for name, each in plain.items()
        if each.kind is each.POSITIONAL_ONLY or (extra and each.kind is not each.KEYWORD_ONLY)
    } | {name: arguments[name] for name in extra}
    named = {name: arguments[name] for name in (*plain, *others) if name in arguments}
    source = Source(module, leading | named, len(leading))
    if not source.inputs:
        raise lacking(list(plain)[:1] or [f"{starred}_0" if starred else "x"])
    return source


def _unknown(name: str, known: Collection[str]) -> UsageError:
    hint = did_you_mean(name, known) or f" Its inputs: {listed(list(known), 12) or 'none'}."
    return UsageError(f"The model has no input named {name}.{hint}")


def lacking(names: list[str]) -> UsageError:
    """Return the error for inputs that have no values."""
    return UsageError(f"The model needs values for {listed(names, 12)}. {how_to_give(names)}")


def how_to_give(names: list[str]) -> str:
    return (
        "Give samples with --inputs FILE.npz, or each input's shape and range, as in "
        f"--input {names[0]}:batch,16 or, for ids, --input {names[0]}:batch,16:0..999."
    )
