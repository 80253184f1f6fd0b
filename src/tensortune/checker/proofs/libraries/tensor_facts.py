"""The dtype and shape of the result of a TensorFlow op, where they follow from its arguments."""

from collections.abc import Collection

from tensortune.checker.frameworks.tensorflow import fix_safety
from tensortune.checker.frameworks.tensorflow.catalogue import Op, find_op
from tensortune.checker.frameworks.tensorflow.data.batch_rules import OnBatch, on_batch
from tensortune.checker.proofs.events import Call, Event
from tensortune.checker.proofs.libraries.shapes import (
    broadcast,
    dtype_given,
    expanded,
    facts_of,
    has_float,
    integers,
    range_length,
    reshaped,
)
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    NONE,
    TF_VALUES,
    Shape,
    Value,
    constant,
    is_kind,
    literal,
    objects,
    only,
)

PYTHON_DTYPES = {
    "bool": "bool",
    "int": "int32",
    "float": "float32",
    "str": "string",
    "bytes": "string",
}
Result = tuple[str | None, Shape | None]


def dtype_of(value: Value | None) -> str | None:
    return dtype_given(value, {})


def conversion_facts(machine: Machine, value: Value, dtype: Value | None = None) -> Result:
    """Return the facts of `tf.convert_to_tensor(value, dtype)`."""
    types, shape = facts_of(machine, value)
    if dtype not in (None, NONE):
        return dtype_of(dtype), shape
    if types == {"int", "float"} and has_float(machine, value):
        return "float32", shape
    name = only(PYTHON_DTYPES.get(each or "", each) for each in types)
    return name if name in fix_safety.DTYPES else None, shape


def argument(call: Call, position: int | None, *names: str) -> Value | None:
    """Return the argument that is passed at a position, or by one of these names."""
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((value for name, value in call.keywords if name in names), None)


def last_axis(op: Op, call: Call) -> int | None:
    """Return the one axis that an op works along, if it is counted from the end."""
    known = on_batch(op)
    if known is None or known.axis_position is None:
        return None
    default = literal(-1) if known.last_axis_by_default else ()
    axis = constant(argument(call, known.axis_position, "axis") or default)
    is_plain = {"dim", "dimension", "reduction_indices"}.isdisjoint(dict(call.keywords))
    return axis if type(axis) is int and axis < 0 and is_plain else None


def result_of(machine: Machine, op: Op, call: Call) -> Result:
    """Return the dtype and the shape of an op's result; None for what is not known."""
    if not call.args:
        return None, None
    name, first = op.name.rpartition(".")[2].removeprefix("random_"), call.args[0]
    dtype, shape = conversion_facts(machine, first)
    wanted = argument(call, fix_safety.DTYPE_POSITIONS.get(name), "dtype")
    if name in ("constant", "convert_to_tensor", "cast", "ones_like", "zeros_like"):
        is_reshaped = name == "constant" and argument(call, 2, "shape")
        has_hint = len(call.args) > 2 or argument(call, None, "dtype_hint", "preferred_dtype")
        dtype = None if has_hint else conversion_facts(machine, first, wanted)[0]
        return dtype, None if is_reshaped else shape
    if name in ("zeros", "ones", "uniform", "normal"):
        _, *others = call.values()
        broadcasts = any(facts_of(machine, value).shape != () for value in others if objects(value))
        size = None if broadcasts else integers(machine, first)
        return dtype_of(wanted) if wanted else "float32", size
    if name == "fill":
        return conversion_facts(machine, argument(call, 1, "value") or ())[0], integers(
            machine, first
        )
    if name == "eye" and len(call.args) == 1 and not call.keywords:
        return "float32", (integers(machine, first) or (None,)) * 2
    if name == "range":
        length = range_length(call)
        return dtype if length is not None and not call.keywords else None, (length,)
    keeps = fix_safety.is_among(op, fix_safety.OPS_KEEP_DTYPE) and is_kind(first, *TF_VALUES)
    return dtype if keeps else None, _shape(machine, op, call, shape)


def _shape(machine: Machine, op: Op, call: Call, shape: Shape | None) -> Shape | None:
    known, axis = on_batch(op), last_axis(op, call)
    if fix_safety.is_among(op, fix_safety.KEEPS_SHAPE):
        return shape
    if known and known.effect is OnBatch.BROADCASTS:
        is_plain = len(call.args) > 1 and all(name == "name" for name, _ in call.keywords)
        return broadcast([facts_of(machine, v).shape for v in call.args]) if is_plain else None
    if op.name == "reshape":
        return reshaped(shape, integers(machine, argument(call, 1, "shape")))
    if op.name == "expand_dims":
        return expanded(shape, constant(argument(call, 1, "axis") or ()))
    if op.name == "one_hot":
        return expanded(shape, axis, (integers(machine, argument(call, 1, "depth")) or (None,))[0])
    if op.name == "image.resize" and shape and len(shape) in (3, 4):
        keeps_ratio = len(call.args) > 3 or argument(call, None, "preserve_aspect_ratio")
        size = None if keeps_ratio else integers(machine, argument(call, 1, "size"))
        return (*shape[:-3], *(size if size and len(size) == 2 else (None, None)), shape[-1])
    is_reduction = op.name.rpartition(".")[2].startswith(("reduce_", "argmax", "argmin"))
    if is_reduction and all(name == "axis" for name, _ in call.keywords) and len(call.args) <= 2:
        if shape and axis and -axis <= len(shape):
            return (*shape[:axis], *shape[len(shape) + axis + 1 :])
        is_whole = len(call.args) == 1 and not call.keywords and "reduce_" in op.name
        return () if is_whole else None
    return None


def is_among(event: Event, ops: frozenset[str], operators: Collection[str] = ()) -> bool:
    """Whether an event is one of these TensorFlow ops, or else one of Python's operators."""
    op = find_op(event.name)
    return fix_safety.is_among(op, ops) if op else event.word in operators
