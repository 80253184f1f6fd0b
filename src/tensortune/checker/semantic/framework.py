"""The interface by which a library plugs into the analysis, which itself knows only Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, NamedTuple

from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.program import Arguments, Body, Pointee, PointsToSet, Value


class Transform:
    """A function that compiles another, such as `tf.function`, `torch.compile` or `jax.jit`."""

    parameter: str
    """The name of its first parameter, which takes the function."""
    staged_result: Kind | None = None
    """Set if it stages the function: the Python code then runs only while it is traced, and calls
    give this kind. Otherwise its result is analysed as the function itself."""

    def is_named(self, name: str) -> bool:
        """Whether a library's full name stands for this transform."""
        raise NotImplementedError


class ModelClass(NamedTuple):
    """A library's base class for layers and models, as in `class Net(torch.nn.Module)`."""

    is_named: Callable[[str], bool]
    call_method: str
    """What calling an object runs."""
    build_method: str | None = None
    """Runs once for each object, like a constructor."""
    kind: Kind | None = None
    """Gives the attributes that an object inherits."""
    is_guess: bool = False
    """Whether `is_named` goes by the last word alone. Another library's match then comes first."""


class Callback(NamedTuple):
    """A function that a library calls at once, as in `strategy.run(step, args=(batch,))`."""

    function: Value
    arguments: Value | None = None
    """The tuple of its arguments."""
    is_mapped: bool = False
    """Whether it is called once for each element, as by `map`."""


def no_answer(*_: object) -> None:
    """The default of every hook."""


@dataclass(frozen=True)
class Framework:
    """What one library adds to the analysis. A hook returns None for what is not its library's.

    A `name` is the full dotted name of something imported, such as `torch.nn.Linear`.
    """

    reserved_packages: frozenset[str] = frozenset()
    """Imports that never mean a project's file, although projects name wrappers after them."""
    transforms: tuple[Transform, ...] = ()
    model_classes: tuple[ModelClass, ...] = ()

    result_kind: Callable[[str], Kind | None] = no_answer
    """What calling a name gives, whatever the arguments."""
    function_result: Callable[[Value, str, Arguments], PointsToSet | None] = no_answer
    """What a call of a name gives, if `result_kind` does not tell."""
    method_kinds: Mapping[tuple[Kind, str], Kind] = field(default_factory=dict)
    """What a method gives, by the kind of its receiver."""
    method_result: Callable[[Value, Kind, str, Value, Arguments], PointsToSet | None] = no_answer
    """What other methods give. It takes the call, the kind, the method, the receiver and the
    arguments."""
    kind_by_method: Callable[[Value], Kind | None] = no_answer
    """What a call gives whose method has one meaning, whatever the receiver."""
    attribute_kinds: Mapping[tuple[Kind, str], Kind] = field(default_factory=dict)
    element_kinds: Mapping[Kind, Kind] = field(default_factory=dict)
    """What iterating or indexing gives."""
    call_kinds: Mapping[Kind, Kind] = field(default_factory=dict)
    """What calling an object gives."""

    wrappers: frozenset[str] = frozenset()
    """Names whose result behaves as their first argument."""
    plain_decorators: frozenset[str] = frozenset()
    """Decorators that neither cache nor compile a function."""
    same_elements: frozenset[str] = frozenset()
    """Names whose result has the elements of their first argument."""
    method_names: frozenset[str] = frozenset()
    """Methods of its types. On an unknown receiver, they name no class of the project."""
    chaining_methods: frozenset[str] = frozenset()
    """Methods that `method_calls` looks through, as `to` in `model.to(device).eval()`. What they
    return for points-to is `method_result`'s to say."""
    assignments: frozenset[str] = frozenset()
    """Methods and functions that assign to a variable in place."""
    no_longer: Mapping[Kind, frozenset[str]] = field(default_factory=dict)
    """For each immutable collection, the methods whose result has no more elements than it has."""
    varies: Callable[[str], bool | None] = no_answer
    """Whether each call of a name gives a new object or value, even for equal arguments."""

    callback_words: frozenset[str] = frozenset()
    """The last words of the calls for which `callback` may answer."""
    callback: Callable[[Value, Pointee, Arguments], Callback | None] = no_answer
    """The function that a call runs at once. It takes the call, its callee and its arguments."""
    is_request_handler: Callable[[Body], bool | None] = no_answer
    """Whether a server calls a function for each request."""
    is_request_data: Callable[[Value], bool | None] = no_answer
    """Whether an attribute belongs to the present request."""


def merge(frameworks: Sequence[Framework]) -> Framework:
    """Combine frameworks into one. Tables are joined, and the first hook that answers is taken."""
    parts = {
        each.name: _merge_field([getattr(framework, each.name) for framework in frameworks])
        for each in fields(Framework)
    }
    for by_name in ("result_kind", "varies"):
        parts[by_name] = cache(parts[by_name])
    return Framework(**parts)


def _merge_field(parts: list[Any]) -> Any:
    if isinstance(parts[0], Mapping):
        return {key: value for part in parts for key, value in part.items()}
    if not callable(parts[0]):
        return type(parts[0])(item for part in parts for item in part)
    hooks = [hook for hook in parts if hook is not no_answer]

    def first_answer(*arguments: Any) -> Any:
        for hook in hooks:
            if (answer := hook(*arguments)) is not None:
                return answer
        return None

    return hooks[0] if len(hooks) == 1 else first_answer
