"""Read flags from TensorFlow's registry of primitive ops."""

import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

DT_RESOURCE = 20
# The registry calls these stateless, although they touch files or run foreign code.
HIDDEN_STATE = re.compile(
    r"ReadFile|WriteFile|MatchingFiles|ImmutableConst|Placeholder.*|.*Summary(V2)?|.*PyFunc.*"
    r"|.*SessionHandle.*|.*SessionTensor|Abort"
)
SEEDED_BY_RESOURCE = re.compile(r"Stateful(?!PartitionedCall).*|Rng.*|NonDeterministicInts")
MAKES_OBJECT = re.compile(
    r"Placeholder.*|(Temporary)?Variable(V2)?|VarHandleOp|.*Queue(V2)?|.*HashTable.*"
    r"|.*Reader(V2)?|TensorArray(V[23])?|Stack(V2)?|Barrier|.*ConditionalAccumulator|MutexV2"
)
CONSTANT = frozenset({"Const", "Fill", "LinSpace", "Range"})


def find_definition(op_type: str) -> Any:
    return importlib.import_module("tensorflow.python.framework.op_def_registry").get(op_type)


def wrapped_op_type(function: Callable[..., Any]) -> str | None:
    """The primitive op that a generated wrapper builds; None for any other function."""
    body = inspect.unwrap(function)
    if not body.__module__.rpartition(".")[2].startswith("gen_"):
        return None
    texts = (value for value in body.__code__.co_consts if isinstance(value, str))
    return next(text for text in texts if text.isidentifier() and find_definition(text))


def state_flags(op_type: str) -> set[str]:
    definition = find_definition(op_type)
    if any(attribute.name == "seed2" for attribute in definition.attr):
        return {"random", "stateful"}
    if SEEDED_BY_RESOURCE.fullmatch(op_type):
        return {"random", "stateful"}
    holds_state = any(
        argument.is_ref or argument.type == DT_RESOURCE for argument in definition.input_arg
    )
    if definition.is_stateful or holds_state or HIDDEN_STATE.fullmatch(op_type):
        return {"stateful"}
    return set()


def primitive_flags(op_type: str) -> set[str]:
    flags = state_flags(op_type)
    outputs = find_definition(op_type).output_arg
    if len(outputs) > 1 or any(output.number_attr or output.type_list_attr for output in outputs):
        flags.add("several")
    if MAKES_OBJECT.fullmatch(op_type):
        flags |= {"distinct", "stateful"}
    if op_type in CONSTANT:
        flags.add("constant")
    return flags
