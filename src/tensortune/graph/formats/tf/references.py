"""Find the tensors that a graph's or a function's nodes name."""

from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf.attributes import dtype_name
from tensortune.graph.formats.tf.ops import Op, Ref
from tensortune.graph.formats.tf.schemas import definition
from tensortune.graph.ir import MAX_NODES

MAX_OUTPUTS = 4 * MAX_NODES


def split(reference: str) -> tuple[str, str, int]:
    """Return the node, the argument (which only functions name) and the index."""
    rest, _, index = reference.rpartition(":")
    if not (rest and index.isdecimal() and len(index) < 10):
        rest, index = reference, "0"
    node, _, argument = rest.removeprefix("^").partition(":")
    return node, argument, int(index)


class Outputs:
    """Lays out each op's output arguments, which may be lists, as one list."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0
        self._arguments: dict[Op, dict[str, range]] = {}
        self._guessed: dict[tuple[Op, str, int], int] = {}

    def declare(self, op: Op, arguments: list[tuple[str, int | str, str]] | None = None) -> None:
        known = definition(op.type)
        if arguments is None and known is None:
            return
        places = self._arguments[op] = {}
        for name, kind, length in arguments or (known.outputs if known else ()):
            types = op.attrs.get(kind) if isinstance(kind, str) else kind
            start = len(op.dtypes)
            if isinstance(types, tuple):
                op.dtypes += map(dtype_name, types)
            else:
                self._add(op, dtype_name(types), op.attrs.get(length, 1))
            places[name] = range(start, len(op.dtypes))

    def _add(self, op: Op, dtype: str | None, count: object) -> None:
        if not isinstance(count, int) or not 0 <= count <= MAX_OUTPUTS - self._count:
            raise UsageError(f"{self._path} is damaged: {op.name} has {count} outputs.")
        self._count += count
        op.dtypes += [dtype] * count

    def find(self, op: Op, argument: str, index: int) -> Ref | None:
        if op not in self._arguments:  # An unknown operator has the outputs that others use.
            if argument:
                index = self._guessed.setdefault((op, argument, index), len(op.dtypes))
            self._add(op, None, max(0, index + 1 - len(op.dtypes)))
            return op, index
        places = self._arguments[op].get(argument, ()) if argument else range(len(op.dtypes))
        return (op, places[index]) if index < len(places) else None
