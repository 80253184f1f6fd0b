"""What a compiled function does with a Python value, and so which tensor could stand in."""

from dataclasses import dataclass, field

from tensortune.checker.frameworks.tensorflow.dtypes import dtype_of
from tensortune.checker.frameworks.tensorflow.graph_ops import Node, node_of
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.kinds import CONTAINERS, NUMBERS, Kind
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import Holds, is_a
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.stdlib import words
from tensortune.checker.semantic.uses import uses

PYTHON_OPERATORS = ("format", "is", "is not", "in", "not in")
CONVERTED_BUILTINS = words("print range int float abs min max", "builtins.")
"""AutoGraph has graph forms of these."""
PYTHON_PACKAGES = ("builtins.", "numpy.", "math.", "os.")


@dataclass
class Needs:
    dtypes: list[str] = field(default_factory=list)
    is_python: bool = False
    """Whether some use works only with the Python value."""


def needs_of(parameter: Value) -> Needs:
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
    """Return whether its result is a Python number too."""
    if reader.is_op(*PYTHON_OPERATORS) or any(is_a(o, (*CONTAINERS, Kind.STR)) for o in others):
        needs.is_python |= not any(o.tag == Tag.CONST and o.literal is None for o in others)
        return False
    if len(others) == 1 and is_a(others[0], NUMBERS) is not Holds.MUST:
        dtype = dtype_of(others[0])
        needs.dtypes += [dtype or "float32"] if dtype or reader.is_op(*"+-*/", "**") else []
        return False
    is_fraction = any(type(other.literal) is float for other in others if other.tag == Tag.CONST)
    needs.dtypes += ["float32"] if is_fraction or reader.is_op("/") else []
    return not reader.is_op("==", "!=", "<", "<=", ">", ">=")


def _add_op(needs: Needs, node: Node, held: Value) -> None:
    arguments = node.arguments
    if node.op.name.startswith("summary.") and held in (arguments.get(2, "step"),):
        needs.dtypes.append("int64")
    elif arguments.get(None, "name") is held:
        needs.is_python = True
    elif node.receiver and (dtype := dtype_of(node.receiver)):
        needs.dtypes.append(dtype)


def _needs_python(reader: Value, held: Value) -> bool:
    if reader.tag == Tag.CALL:
        names = library_names(reader.callee)
        is_python = any(
            n.startswith(PYTHON_PACKAGES) and n not in CONVERTED_BUILTINS for n in names
        )
        return is_python or reader.method in ("format", "get", "pop")
    if reader.tag in (Tag.ITEM, Tag.STORE_ITEM) and reader.key is held:
        return bool(is_a(reader.base, CONTAINERS))
    return reader.tag == Tag.ATTR
