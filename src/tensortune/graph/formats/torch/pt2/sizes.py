"""The symbolic sizes of an exported program, and their values for the inputs that are bound."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import DeclaredShape

Json = Any
LARGEST = 2**63
MIN_CHECKED = 3
"""torch exports a free axis as at least 2, but lets it be 0 or 1."""
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Integer", "Identity"), operator.pos),
    **dict.fromkeys(("Float", "ToFloat"), lambda value: float(value)),
    **dict.fromkeys(("Rational", "IntTrueDiv", "FloatTrueDiv"), operator.truediv),
    **dict.fromkeys(("FloorDiv", "CleanDiv"), operator.floordiv),
    **dict.fromkeys(("Mod", "PythonMod"), operator.mod),
    **dict.fromkeys(("floor", "FloorToInt"), math.floor),
    **dict.fromkeys(("ceiling", "CeilToInt"), math.ceil),
    **dict.fromkeys(("TruncToInt", "TruncToFloat"), math.trunc),
    **dict.fromkeys(("Pow", "PowByNatural", "FloatPow"), lambda a, b: a**b if b < 64 else None),
    "Sub": operator.sub,
    "Neg": operator.neg,
    "Add": lambda *terms: sum(terms),
    "Mul": lambda *factors: math.prod(factors),
    "CeilDiv": lambda a, b: -(-a // b),
    "ModularIndexing": lambda a, b, c: a // b % c,
    "OpaqueUnaryFn_sqrt": math.sqrt,
    "Max": max,
    "Min": min,
    "Abs": abs,
    "RoundToInt": round,
    **dict.fromkeys(("Equality", "Eq"), operator.eq),
    **dict.fromkeys(("Unequality", "Ne"), operator.ne),
    "Not": operator.not_,
    "LessThan": operator.le,
    "StrictLessThan": operator.lt,
    "GreaterThan": operator.ge,
    "StrictGreaterThan": operator.gt,
    "And": lambda *terms: all(terms),
    "Or": lambda *terms: any(terms),
}
"""By the names in SymPy's `srepr`."""
SIGNS: dict[type, str] = {
    ast.Add: "Add",
    ast.Sub: "Sub",
    ast.Mult: "Mul",
    ast.Div: "Rational",
    ast.FloorDiv: "FloorDiv",
    ast.Pow: "Pow",
    ast.USub: "Neg",
    ast.LtE: "LessThan",
    ast.Lt: "StrictLessThan",
    ast.GtE: "GreaterThan",
    ast.Gt: "StrictGreaterThan",
}
"""torch 2.5 writes sizes as `2*s0 + 1`."""


@lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, MemoryError, RecursionError) as error:
        raise ValueError(f"the size {text[:60]!r} is no expression") from error


def _symbol(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name("Symbol"), args=[ast.Constant(str(name))]) | ast.Name(name):
            return None if name in FUNCTIONS or name == "Symbol" else name
    return None


def evaluate(text: str, symbols: Mapping[str, int]) -> Any:
    """Compute a SymPy expression without running it, or return None if a part is unknown."""

    def value(node: ast.expr) -> Any:
        if name := _symbol(node):
            return symbols.get(name)
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.UnaryOp(op=sign, operand=operand):
                return apply(SIGNS.get(type(sign)), operand)
            case ast.BinOp(left, other, right) | ast.Compare(left, [other], [right]):
                return apply(SIGNS.get(type(other)), left, right)
            case ast.Call(func=ast.Name("Float"), args=[ast.Constant(str(digits))]):
                return float(digits)
            case ast.Call(func=ast.Name(name), args=arguments):
                return apply(name, *arguments)
        return None

    def apply(name: str | None, *arguments: ast.expr) -> Any:
        values = list(map(value, arguments))
        result = FUNCTIONS[name](*values) if name in FUNCTIONS and None not in values else None
        return result if result is None or abs(result) < LARGEST else None

    tree = _parsed(text)
    try:
        return value(tree)
    except (ArithmeticError, TypeError, ValueError):
        return None


def _line(text: str) -> tuple[str, int, int] | None:
    """Return the symbol, factor and offset of an input's axis, which torch keeps linear."""
    names = set(filter(None, map(_symbol, ast.walk(_parsed(text)))))
    if len(names) != 1:
        return None
    values = [evaluate(text, dict.fromkeys(names, size)) for size in range(3)]
    if not all(isinstance(each, int) for each in values):
        return None
    factor = values[1] - values[0]
    return (names.pop(), factor, values[0]) if 0 < factor == values[2] - values[1] else None


def _written(symbol: str, factor: int, offset: int) -> str:
    term = symbol if factor == 1 else f"{factor}*{symbol}"
    return f"{term}{offset:+}" if offset else term


def _limits(lines: list[tuple[str, int, int]], ranges: Json) -> dict[str, tuple[int, int]]:
    """Return the values of each symbol for which all its axes are in their ranges."""
    ranges = {text.replace(" ", ""): each for text, each in ranges.items()}
    limits: dict[str, tuple[int, int]] = {}
    for symbol, factor, offset in lines:
        own = ranges.get(_written(symbol, factor, offset), {})
        least, most = own.get("min_val") or 0, own.get("max_val") or LARGEST
        least = least if least >= MIN_CHECKED else 0
        low, high = limits.get(symbol, (0, LARGEST))
        limits[symbol] = (
            max(low, -((offset - least) // factor)),
            min(high, (most - offset) // factor),
        )
    return limits


def declared(sizes: list[Json]) -> DeclaredShape:
    """Return a shape whose free axes are named, as in `2*s0+1`."""

    def axis(size: Json) -> int | str | None:
        if "as_int" in size:
            return int(size["as_int"])
        return _written(*line) if (line := _line(size["as_expr"]["expr_str"])) else None

    return tuple(map(axis, sizes))


class Sizes:
    """Binds the symbols in a program's sizes to the user's inputs, within their ranges."""

    def __init__(self, inputs: Mapping[str, list[Json]], ranges: Json, given: InputOptions) -> None:
        self._symbols: dict[str, int] = {}
        self._values: dict[str, Any] = {}
        self.remarks: list[str] = []
        bound = given.bind({name: declared(sizes) for name, sizes in inputs.items()})
        axes = [
            (name, axis, line, (bound[name] or ())[axis], size["as_expr"].get("hint"))
            for name, sizes in inputs.items()
            for axis, size in enumerate(sizes)
            if "as_expr" in size and (line := _line(size["as_expr"]["expr_str"]))
        ]

        limits = _limits([line for _, _, line, _, _ in axes], ranges)

        def rank(entry: tuple[Any, ...]) -> tuple[bool, ...]:
            """Order the axes: what the user says first, then the batch, and derived axes last."""
            return not _is_stated(given, *entry[:2]), entry[1] > 0, entry[2][1:] != (1, 0)

        for name, axis, (symbol, factor, offset), size, hint in sorted(axes, key=rank):
            where = f"xis {axis} of input {name}"
            low, high = limits[symbol]
            if symbol in self._symbols:
                if not _is_stated(given, name, axis):
                    continue
                low = high = self._symbols[symbol]
            elif axis and hint and not _is_stated(given, name, axis):
                size = hint["as_int"]
                self.remarks.append(
                    f"A{where} is free. It is taken as {size:,}, as in the export's example: "
                    "`--input` sets it."
                )
            if size is None:
                continue
            is_asked = _is_stated(given, name, axis) or (not axis and given.batch_size)
            value = min(max((size - offset) // factor, low, int(not is_asked)), high)
            if (nearest := factor * value + offset) != size:
                cannot = f"A{where} cannot be {size:,}"
                if is_asked:
                    raise UsageError(f"{cannot}: the nearest that the model takes is {nearest:,}.")
                self.remarks.append(f"{cannot}. It is taken as {nearest:,}.")
            self._symbols[symbol] = value

    def value(self, size: Json) -> Any:
        """Evaluate a `SymInt`, `SymFloat` or `SymBool`. Return None if it depends on the data."""
        ((kind, value),) = size.items()
        if kind != "as_expr":
            return value
        if (text := value["expr_str"]) not in self._values:
            self._values[text] = evaluate(text, self._symbols)
        return self._values[text]

    def shape(self, sizes: list[Json]) -> tuple[int | None, ...]:
        values = map(self.value, sizes)
        return tuple(
            each if isinstance(each, int) and 0 <= each < LARGEST else None for each in values
        )


def _is_stated(given: InputOptions, name: str, axis: int) -> bool:
    specification = given.specifications.get(name)
    return name in given.sample or bool(
        specification and isinstance(specification.shape[axis], int)
    )
