"""What a compiled function does with a Python value, and so which tensor could stand in."""

from dataclasses import dataclass, field

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.dtypes import dtype_of
from tensortune.checker.frameworks.tensorflow.graph_ops import Node, node_of
from tensortune.checker.frameworks.tensorflow.op_shapes import COMPARISONS
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.kinds import CONTAINERS, NUMBERS, Kind
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import Holds, is_a
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.uses import uses

PYTHON_OPERATORS = ("format", "is", "is not", "in", "not in")
PYTHON_PACKAGES = ("builtins.", "numpy.", "math.", "os.")


@dataclass
class Needs:
    """What the uses of a parameter ask of a tensor that would replace its Python value."""

    dtypes: list[str] = field(default_factory=list)
    is_python: bool = False
    """Whether some use works only with the Python value."""


def needs_of(parameter: Value) -> Needs:
    """Collect the needs of a parameter, and of the Python numbers that are computed from it.

    For example:

        tf.summary.scalar("loss", loss, step=step)  # `step` needs int64.
        layer = layers[depth]  # `depth` needs Python.
    """
    needs, values = Needs(), [parameter]
    for value in values:
        for reader, held, _ in uses(value):
            if reader.tag == Tag.OP:
                others = [part for part in reader.operands if part is not held]
                if _add_operator(needs, reader, others) and reader not in values:
                    values.append(reader)
            elif reader.tag == Tag.CALL and (node := node_of(reader)):
                _add_op(needs, node, held)
            else:
                needs.is_python |= _needs_python(reader, held)
    return needs


def _add_operator(needs: Needs, reader: Value, others: list[Value]) -> bool:
    """Record what an operator needs. Return whether its result is a Python number too."""
    if reader.is_op(*PYTHON_OPERATORS) or any(is_a(o, (*CONTAINERS, Kind.STR)) for o in others):
        needs.is_python |= not any(o.tag == Tag.CONST and o.literal is None for o in others)
        return False
    if len(others) == 1 and is_a(others[0], NUMBERS) is not Holds.MUST:
        dtype = dtype_of(others[0])
        if dtype or reader.is_op("+", "-", "*", "/", "**"):
            needs.dtypes.append(dtype or "float32")
        return False
    is_fraction = any(type(other.literal) is float for other in others if other.tag == Tag.CONST)
    if is_fraction or reader.is_op("/"):
        needs.dtypes.append("float32")
    return not reader.is_op(*COMPARISONS)


def _add_op(needs: Needs, node: Node, held: Value) -> None:
    arguments = node.arguments
    if node.op.name.startswith("summary.") and arguments.get(2, "step") is held:
        needs.dtypes.append("int64")
    elif arguments.get(None, "name") is held:
        needs.is_python = True
    elif node.receiver and (dtype := dtype_of(node.receiver)):
        needs.dtypes.append(dtype)


def _needs_python(reader: Value, held: Value) -> bool:
    if reader.tag == Tag.CALL:
        names = set(library_names(reader.callee)) - tf_api.CONVERTED_BUILTINS
        is_python = any(name.startswith(PYTHON_PACKAGES) for name in names)
        return is_python or reader.method in ("format", "get", "pop")
    if reader.tag in (Tag.ITEM, Tag.STORE_ITEM) and reader.key is held:
        return bool(is_a(reader.base, CONTAINERS))
    return reader.tag == Tag.ATTR
