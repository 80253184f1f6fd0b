"""The dtypes that the code spells out."""

from tensortune.checker.frameworks.tensorflow import fix_safety
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.kinds import NUMBERS, Kind
from tensortune.checker.semantic.points_to.objects import Allocation, External, is_a
from tensortune.checker.semantic.program import Pointee, Value
from tensortune.checker.semantic.query.memo import fixpoint

ARRAYS = (Kind.TENSOR, Kind.VARIABLE, Kind.ARRAY)


def _only(found: set[str | None]) -> str | None:
    return found.pop() if len(found) == 1 else None


def dtype_named(value: Value) -> str | None:
    """Return the dtype that a value such as `tf.float32` or `"float32"` stands for."""
    return _only(set(map(_name, value.points_to)))


def _name(pointee: Pointee) -> str | None:
    name = pointee.name.rpartition(".")[2] if type(pointee) is External else None
    if type(pointee) is Allocation and pointee.site and pointee.site.tag == Tag.CONST:
        name = pointee.site.literal
    is_python = type(pointee) is External and pointee.name.startswith("builtins.")
    return name if name in fix_safety.DTYPES and not is_python else None


@fixpoint(None)
def dtype_of(value: Value) -> str | None:
    """Return the one dtype that a tensor, variable or array is shown to have."""
    return _only({_of_pointee(pointee) for pointee in value.points_to})


def _of_pointee(pointee: Pointee) -> str | None:
    if type(pointee) is not Allocation or pointee.kind not in ARRAYS or pointee.site is None:
        return None
    site, maker = pointee.site, pointee.maker or ""
    if site.is_op("+", "-", "*") and pointee.kind is Kind.TENSOR:
        tensors = [part for part in site.operands if is_a(part, (Kind.TENSOR, Kind.VARIABLE))]
        return next(filter(None, (dtype_of(part) for part in tensors)), None)
    if site.tag != Tag.CALL or site.arguments.spread:
        return None
    name, is_numpy = maker.rpartition(".")[2], pointee.kind is Kind.ARRAY
    if given := site.arguments.get(fix_safety.DTYPE_POSITIONS.get(name), "dtype"):
        return dtype_named(given)
    if name in fix_safety.FLOAT_BY_DEFAULT:
        return "float64" if is_numpy else "float32"
    first = site.arguments.get(0)
    keeping = fix_safety.NUMPY_KEEPS_DTYPE if is_numpy else fix_safety.KEEPS_DTYPE
    if name not in keeping or first is None or "." not in maker:
        return None
    kinds = _literal_kinds(first)
    if kinds in ({Kind.FLOAT}, {Kind.FLOAT, Kind.INT}, {Kind.INT}):
        return ("float" if Kind.FLOAT in kinds else "int") + ("64" if is_numpy else "32")
    return dtype_of(first)


def _literal_kinds(value: Value) -> set[Kind | None]:
    """Return the kinds of the numbers in a literal such as `[1, 2.0]`, and None for all else."""
    if value.tag == Tag.CONTAINER:
        return {kind for part in value.operands for kind in _literal_kinds(part)}
    is_small = value.tag == Tag.CONST and is_a(value, NUMBERS) and abs(value.literal) < 2**31
    return {{int: Kind.INT, float: Kind.FLOAT}.get(type(value.literal)) if is_small else None}
