"""The dtypes that the code spells out."""

from tensortune.checker.frameworks.tensorflow import fix_safety
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.kinds import NUMBERS, Kind
from tensortune.checker.semantic.points_to.objects import External, Made, is_a
from tensortune.checker.semantic.program import Origin, Value
from tensortune.checker.semantic.query.memo import solved

ARRAYS = (Kind.TENSOR, Kind.VARIABLE, Kind.ARRAY)


def _only(found: set[str | None]) -> str | None:
    return found.pop() if len(found) == 1 else None


def dtype_named(value: Value) -> str | None:
    """Return the dtype that a value such as `tf.float32` or `"float32"` stands for."""
    return _only(set(map(_name, value.origins)))


def _name(origin: Origin) -> str | None:
    name = origin.name.rpartition(".")[2] if type(origin) is External else None
    if type(origin) is Made and origin.site and origin.site.tag == Tag.CONST:
        name = origin.site.literal
    is_python = type(origin) is External and origin.name.startswith("builtins.")
    return name if name in fix_safety.DTYPES and not is_python else None


@solved(None)
def dtype_of(value: Value) -> str | None:
    """Return the one dtype that a tensor, variable or array is shown to have."""
    return _only({_of_origin(origin) for origin in value.origins})


def _of_origin(origin: Origin) -> str | None:
    if type(origin) is not Made or origin.kind not in ARRAYS or origin.site is None:
        return None
    site, maker = origin.site, origin.maker or ""
    if site.is_op("+", "-", "*") and origin.kind is Kind.TENSOR:
        tensors = [part for part in site.operands if is_a(part, ARRAYS[:2])]
        return next(filter(None, (dtype_of(part) for part in tensors)), None)
    if site.tag != Tag.CALL or site.arguments.spread:
        return None
    name, is_numpy = maker.rpartition(".")[2], origin.kind is Kind.ARRAY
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
    if value.tag == Tag.DISPLAY:
        return {kind for part in value.operands for kind in _literal_kinds(part)}
    is_small = value.tag == Tag.CONST and is_a(value, NUMBERS) and abs(value.literal) < 2**31
    return {{int: Kind.INT, float: Kind.FLOAT}.get(type(value.literal)) if is_small else None}
