"""Whether code under `tf.function` still runs once a Python value in it has become a tensor."""

from tensortune.checker.edits.bindings import MERGES, is_live, reads_unset_variable
from tensortune.checker.frameworks.tensorflow import op_shapes
from tensortune.checker.frameworks.tensorflow.dtypes import dtype_of
from tensortune.checker.frameworks.tensorflow.graph_ops import Node, node_of
from tensortune.checker.frameworks.tensorflow.keras import owns_variables
from tensortune.checker.frameworks.tensorflow.op_shapes import ARITHMETIC, COMPARISONS
from tensortune.checker.frameworks.tensorflow.tensor_types import have_one_dtype
from tensortune.checker.frameworks.tensorflow.tf_function import compiler_of
from tensortune.checker.frontend.ir import MUTATORS, Block, Exit, Tag
from tensortune.checker.semantic.calls import argument_for, callee_frames, decorator_names
from tensortune.checker.semantic.kinds import CONTAINERS, GRAPH_VALUES, NUMBERS, Kind
from tensortune.checker.semantic.list_elements import PICKS
from tensortune.checker.semantic.names import is_library, library_names
from tensortune.checker.semantic.points_to.objects import UNKNOWN, Holds, constants, is_a, kind_of
from tensortune.checker.semantic.program import Frame, Value
from tensortune.checker.semantic.query.limits import MAX_USES
from tensortune.checker.semantic.reachability import frames_below
from tensortune.checker.semantic.uses import aliases_and_containers, uses

STORES = (Tag.STORE_ATTR, Tag.STORE_NAME, Tag.STORE_ITEM, Tag.YIELD)
DEFAULT_DTYPES = {
    Kind.BOOL: "bool",
    Kind.INT: "int32",
    Kind.FLOAT: "float32",
    Kind.SCALAR: "float32",
    Kind.STR: "string",
}
Typed = tuple[Value, str]
"""A Python value that becomes a tensor, with its dtype."""


def takes_tensor(call: Value, argument: Value, dtype: str | None) -> bool:
    """Whether a compiled function runs on `tf.constant(argument, dtype)`."""
    kinds = [kind for kind in DEFAULT_DTYPES if is_a(argument, (kind,))]
    dtypes = [dtype] if dtype else [DEFAULT_DTYPES[kind] for kind in kinds]
    if parameters := _parameters_for(call, argument):
        return all(can_be_tensor(parameter, each) for parameter in parameters for each in dtypes)
    # It lies in a container, which the function must take apart itself.
    inside = [holder for holder in aliases_and_containers(argument) if holder.body is not call.body]
    picks = [each for each in inside if each.tag in PICKS and not is_a(each, CONTAINERS)]
    handed_on = [use.value for use in uses(argument) if use.reader.tag == Tag.CALL]
    return (
        any(holder.tag == Tag.PARAM for holder in inside)
        and not any(value in inside and is_a(value, CONTAINERS) for value in handed_on)
        and all(can_be_tensor(pick, each) for pick in picks for each in dtypes)
    )


def _parameters_for(call: Value, argument: Value) -> list[Value]:
    """Return the parameters that get an argument; nothing unless each callee has one."""
    taken = [
        [p for p in f.tagged(Tag.PARAM) if argument_for(p) is argument] for f in callee_frames(call)
    ]
    return [parameter for each in taken for parameter in each] if all(taken) else []


def _is_recursive(frame: Frame) -> bool:
    caller = frame
    while caller.entry:
        caller = caller.entry.call.frame
        if caller.body is frame.body:
            return True
    return False


def can_be_tensor(value: Value, dtype: str) -> bool:
    """Whether each use of a Python scalar, and of those computed from it, takes such a tensor."""
    pending = [(value, dtype)]
    for scalar, own in MAX_USES.checked(pending):
        is_captured = scalar.index in scalar.body.names_of
        # A recursion that a Python value ended would never end while it is traced.
        if is_captured or _is_recursive(scalar.frame) or not _can_be_tested(scalar, own):
            return False
        for reader in scalar.readers:
            derived = _derived(reader, scalar, own)
            if derived is None:
                return False
            pending += [each for each in derived if each not in pending]
    return True


def _derived(reader: Value, scalar: Value, dtype: str) -> list[Typed] | None:
    """Return the Python values that a use turns into tensors in turn; None if it would raise."""
    if reader.tag in (*MERGES, Tag.ANNOTATED):
        return [(reader, dtype)]
    if reader.is_op(*ARITHMETIC, *COMPARISONS):
        return _of_operator(reader, scalar, dtype)
    if reader.is_op("not", "and", "or"):
        return [(reader, dtype)] if dtype == "bool" else None
    if reader.tag == Tag.CALL:
        return _of_call(reader, scalar, dtype)
    if reader.tag == Tag.RETURN:
        entry = reader.frame.entry
        return [(entry.call, dtype)] if entry and not entry.compiled else []
    return [] if _is_harmless(reader, scalar, dtype) else None


def _is_harmless(reader: Value, held: Value, dtype: str) -> bool:
    """Whether the value, alone or in a tuple, is an index or a result of the compiled function."""
    if reader.tag == Tag.CONTAINER and reader.container_type == "tuple":
        return all(_is_harmless(outer, reader, dtype) for outer in reader.readers)
    if reader.tag == Tag.ITEM:
        return reader.key is held and "int" in dtype and _is_tensor(reader.base)
    if reader.tag == Tag.RETURN:
        return compiler_of(reader.frame) is not None
    return reader.is_op("is", "is not") and constants(reader.right) == [None]


def _is_tensor(value: Value) -> bool:
    """Whether it is a tensor. A compiled function's arguments are, unless shown otherwise."""
    if value.tag == Tag.PARAM and compiler_of(value.frame):
        kinds = (*GRAPH_VALUES, Kind.ARRAY)
        return all(pointee == UNKNOWN or kind_of(pointee) in kinds for pointee in value.points_to)
    if value.tag == Tag.PARAM and (given := argument_for(value)):
        return _is_tensor(given)
    return is_a(value, (Kind.TENSOR, Kind.VARIABLE)) is Holds.MUST


def _of_operator(operator: Value, scalar: Value, dtype: str) -> list[Typed] | None:
    others = [operand for operand in operator.operands if operand is not scalar]
    is_comparison = operator.symbol in COMPARISONS
    if dtype in ("bool", "string") or ("int" in dtype and operator.is_op("/")):
        return None  # Dividing integers gives float64, which fits nothing else.
    # What a whole number is compared with, or counted off by, is another.
    is_count = "int" in dtype and (is_comparison or operator.is_op("%", "//"))
    if not all(_combines(other, dtype, is_count) for other in others):
        return None
    is_python = all(
        is_a(other, NUMBERS) or (other.tag in (Tag.ATTR, Tag.FREE) and not _is_tensor(other))
        for other in others
    )
    return [(operator, "bool" if is_comparison else dtype)] if is_python else []


def _combines(other: Value, dtype: str, is_count: bool = False) -> bool:
    """Whether an operand can meet a tensor of this dtype in arithmetic.

    A tensor of unknown dtype is taken for float32, and an array for float64.
    """
    if is_a(other, NUMBERS) is Holds.MUST:
        return "float" in dtype or is_a(other, (Kind.INT, Kind.BOOL)) is Holds.MUST or is_count
    if known := dtype_of(other):
        return known == dtype
    if is_a(other, (*CONTAINERS, Kind.ARRAY, Kind.STR)):
        return False
    return dtype == "float32" or (is_count and not is_a(other, GRAPH_VALUES))


def _of_call(call: Value, scalar: Value, dtype: str) -> list[Typed] | None:
    if node := node_of(call):
        return [] if _op_takes(node, scalar, dtype) else None
    if parameters := _parameters_for(call, scalar):
        return [(parameter, dtype) for parameter in parameters]
    names = library_names(call.callee)
    if names == ["builtins.float"] and is_converted(call.frame):
        return [(call, "float32")]
    is_index = call.method in op_shapes.TENSOR_ARRAY_METHODS and call.arguments.get(0) is scalar
    is_array = is_index and "TensorArray" in call.body.file.ir.mentions
    return [] if names == ["builtins.print"] or (is_array and dtype == "int32") else None


def _op_takes(node: Node, scalar: Value, dtype: str) -> bool:
    """Whether an op takes a tensor of this dtype where it is given a Python scalar."""
    op, arguments = node.op, node.arguments
    if op.name.startswith("summary."):
        is_step = arguments.get(2, "step") is scalar and dtype == "int64"
        return is_step or arguments.get(1, "data") is scalar
    if op_shapes.broadcasts(op) or op.name.startswith("assign"):
        operands = node.inputs[1:] if op.name == "where" else node.inputs  # Not its condition.
        return all(_combines(other, dtype) for other in operands if other is not scalar)
    if op.name in op_shapes.TENSOR_PARAMETERS:
        return arguments.get(*op_shapes.TENSOR_PARAMETERS[op.name]) is scalar
    return op.name == "print" or (op_shapes.is_unary(op) and arguments.get(0, "x") is scalar)


def _can_be_tested(test: Value, dtype: str) -> bool:
    """Whether AutoGraph can make a `tf.cond` of each branch on a value.

    Both arms must leave the same dtypes, and keep no tensor in Python:

        if step > 100:
            rate = rate * 0.5
    """
    frame = test.frame
    arms = [region for region in test.body.code.regions if region.control == test.index]
    if not arms:
        # Of an `if` that only raises, the IR keeps just the test.
        return dtype != "bool" or test.tag != Tag.OP or bool(test.readers)
    joins = [j for j in frame.tagged(Tag.PHI) if j.test_index == test.index and is_live(j)]
    returned = [result.returned for result in frame.tagged(Tag.RETURN)]
    return (
        is_converted(frame)
        and all(a.kind != Block.WHILE and can_run_in_graph(frame, a.first, a.end) for a in arms)
        and all(have_one_dtype(join.operands) for join in joins)
        and all(not a.exit or (a.exit == Exit.RETURN and have_one_dtype(returned)) for a in arms)
        and not any(map(reads_unset_variable, map(frame.value, range(len(frame.terms)))))
    )


def can_run_in_graph(frame: Frame, first: int, end: int) -> bool:
    """Whether some terms keep no tensor in Python, as `losses.append(loss)` would.

    Such a tensor would be out of scope after its block.
    """
    terms = list(map(frame.value, range(first, end)))
    below = frames_below([term for term in terms if term.tag == Tag.CALL], lambda _: True)
    inner = (each.value(index) for each in below for index in range(len(each.terms)))
    return not any(map(_changed_by, terms)) and not any(
        changed.root.tag in (Tag.FREE, Tag.PARAM, Tag.STORE_NAME)
        for changed in filter(None, map(_changed_by, inner))
    )


def _changed_by(term: Value) -> Value | None:
    """Return the Python object that a store or a call changes; for a variable, the store."""
    if term.tag == Tag.CALL:
        is_mutation = term.method in MUTATORS and not is_library(term.callee)
        return term.receiver if is_mutation else None
    if term.tag == Tag.STORE_NAME:
        return term
    return term.base if term.tag in STORES else None


def is_converted(frame: Frame) -> bool:
    """Whether AutoGraph rewrites a function. Keras 3 keeps it out of a layer's `call`."""
    while not (compiler := compiler_of(frame)):
        body = frame.body
        is_layer = body.name == "call" and body.owner and owns_variables(body.owner)
        if is_layer or "do_not_convert" in decorator_names(body) or not frame.entry:
            return False
        frame = frame.entry.call.frame
    option = compiler.options.get(None, "autograph")
    return option is None or constants(option) == [True]
