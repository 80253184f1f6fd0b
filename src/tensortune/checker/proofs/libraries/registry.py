"""The table of library models, each of which is the abstract semantics of some functions.

A model raises `NotUnderstoodError` for whatever it does not cover.
"""

from collections.abc import Callable, Iterable

from tensortune.checker.frameworks.tensorflow.catalogue import find_op, short_name
from tensortune.checker.proofs.events import Call
from tensortune.checker.proofs.machine import Machine, NotUnderstoodError
from tensortune.checker.proofs.values import Value

Model = Callable[[Machine, Call], Value]
FUNCTIONS: dict[str, Model] = {}
"""By full name. A method's is `<kind>.name`, and an operator's `<kind>.symbol`."""
PROPERTIES: dict[str, Model] = {}
SWITCHES: set[str] = set()
"""Functions that change a global mode. A use that their model does not cover ends every proof."""
ANY_OP = "an op of TensorFlow's"
ARITHMETIC = "+ - * / // % ** neg pos & | ^ ~"
COMPARISONS = "== != < <= > >="
IN_PLACE = "+= -= *= /= //= %= **="


def models(
    prefix: str, names: str, table: dict[str, Model] = FUNCTIONS
) -> Callable[[Model], Model]:
    """Register a model for several names below each of several prefixes."""

    def register(model: Model) -> Model:
        table.update(dict.fromkeys(_full_names(prefix, names), model))
        return model

    return register


def switches(prefix: str, names: str) -> Callable[[Model], Model]:
    """Register a model for functions that change a global mode."""
    SWITCHES.update(_full_names(prefix, names))
    return models(prefix, names)


def _full_names(prefixes: str, names: str) -> Iterable[str]:
    return (f"{prefix}.{name}" for prefix in prefixes.split(", ") for name in names.split())


def plain_name(name: str) -> str:
    """Return a name without TensorFlow's `compat` modules."""
    short = short_name(name)
    return name if short is None else short if short.startswith("keras.") else f"tensorflow.{short}"


def apply(machine: Machine, call: Call) -> Value:
    """Run the model of a library's function."""
    op = find_op(call.name)
    name = f"tensorflow.{op.name}" if op else plain_name(call.name)
    model = FUNCTIONS.get(name) or (FUNCTIONS[ANY_OP] if op else None)
    if model is None:
        raise NotUnderstoodError
    return model(machine, call)


def bind(call: Call, signature: str) -> dict[str, Value]:
    """Name the arguments. Those after `*` are keywords; one that is not listed is refused."""
    positional, _, keywords = (part.split() for part in signature.partition("*"))
    given = dict(call.keywords)
    is_listed = all(name in positional or name in keywords for name in given)
    require(is_listed and call.spread is None and len(call.args) <= len(positional))
    return dict(zip(positional, call.args, strict=False)) | given


def require(condition: object) -> None:
    """Give up on a call unless its model covers it. The call then counts as unknown code."""
    if not condition:
        raise NotUnderstoodError
