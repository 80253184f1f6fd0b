"""Fuse operations into WebGL draws: a kernel, and the element-wise work that follows it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tensortune.optimize.targets.tfjs.operations import PRODUCTS, Operation, Stored
from tensortune.optimize.targets.tfjs.segments import Segment

MAX_OPERANDS, MAX_FORMULAS = 9, 24
"""WebGL 2 promises 16 textures, of which a kernel takes up to 4 and a formula 3."""


@dataclass(eq=False)
class Draw:
    """One run of a shader, which writes the output of `last`."""

    last: Operation
    kernel: Operation | None = None
    formulas: list[Operation] = field(default_factory=list)

    @property
    def operands(self) -> list[str | Stored]:
        """What the formulas read from textures."""
        own = {each.output for each in (*self.formulas, self.kernel) if each}
        inputs = (each for formula in self.formulas for each in formula.inputs if each not in own)
        return list(dict.fromkeys(each for each in inputs if not isinstance(each, float)))

    def takes(self, operation: Operation) -> bool:
        """Whether an operation that it reads from can become a part of it."""
        if operation.shape != self.last.shape or not self.formulas:
            return False
        if operation.kernel != "map":
            return self.kernel is None
        return len(self.operands) <= MAX_OPERANDS and len(self.formulas) < MAX_FORMULAS


def draws_of(segment: Segment, fuses: bool) -> tuple[list[Draw], list[str]]:
    """Return a segment's draws, and the tensors that hold its outputs.

    Without `fuses`, no draw spans two nodes.
    """
    operations, outputs = _without_views(segment)
    if fuses:
        made = {operation.output: operation for operation in operations}
        operations = [_with_padding(operation, made) for operation in operations]
    readers: dict[str, set[Draw | None]] = defaultdict(set, {name: {None} for name in outputs})
    draws = []
    for operation in reversed(operations):
        if not readers[operation.output]:
            continue
        draw, *others = readers[operation.output]
        is_read_by_kernel = draw and draw.kernel and operation.output in draw.kernel.inputs
        is_free = draw and not others and not is_read_by_kernel and draw.takes(operation)
        if not (draw and is_free and (fuses or draw.last.node == operation.node)):
            draws.append(draw := Draw(operation))
        if operation.kernel == "map":
            draw.formulas.insert(0, operation)
        else:
            draw.kernel = operation
        for tensor in operation.tensors:
            readers[tensor].add(draw)
    return draws[::-1], outputs


def _without_views(segment: Segment) -> tuple[list[Operation], list[str]]:
    roots: dict[object, str] = {}
    operations = []
    for operation in segment.operations:
        operation = replace(operation, inputs=tuple(roots.get(i, i) for i in operation.inputs))
        if operation.kernel == "view":
            roots[operation.output] = operation.tensors[0]
        else:
            operations.append(operation)
    return operations, [roots.get(name, name) for name in segment.outputs]


def _with_padding(operation: Operation, made: Mapping[str, Operation]) -> Operation:
    """Let a convolution pad its own input."""
    pad, own = made.get(operation.tensors[0]), operation.window.padding
    is_sliding = operation.kernel in PRODUCTS and not operation.window.resized
    if not (pad and own and is_sliding and pad.kernel == "mean"):
        return operation
    if not pad.window.padding or (pad.window.size, pad.window.stride) != ((1, 1), (1, 1)):
        return operation
    down, across = (
        (a[0] + b[0], a[1] + b[1]) for a, b in zip(own, pad.window.padding, strict=True)
    )
    window = replace(operation.window, padding=(down, across))
    return replace(operation, inputs=(*pad.inputs, *operation.inputs[1:]), window=window)
