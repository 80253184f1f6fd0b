"""TensorFlow's graph on its way to the IR: calls are inlined, and references resolved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tensortune.core.graphs import topological_order
from tensortune.core.names import Names

Ref = tuple["Op", int]
"""One output."""


@dataclass(slots=True, eq=False)
class Op:
    """A node whose inputs are resolved to other ops."""

    name: str
    type: str
    scope: tuple[str, ...] = ()
    attrs: dict[str, Any] = field(default_factory=dict)
    """With the defaults, and without the runtime's own notes or a constant's value."""
    dtypes: list[str | None] = field(default_factory=list)
    """One for each output."""
    proto: Any = None
    """Its `NodeDef`. A made-up one has none."""
    inputs: list[Ref] = field(default_factory=list)
    after: list["Op"] = field(default_factory=list)
    returning: list[Ref] = field(default_factory=list)
    """What a loop's `Merge` takes from the previous iteration."""
    bodies: list["Body"] = field(default_factory=list)
    exports: list[Ref] = field(default_factory=list)
    """Of a folded frame: the tensors within it that are its outputs."""

    def outputs(self) -> list[Ref]:
        return [(self, index) for index in range(len(self.dtypes))]

    def needs(self) -> list["Op"]:
        return [*(producer for producer, _ in self.inputs), *self.after]


@dataclass(slots=True, eq=False)
class Body:
    """The top graph, or a subgraph of a branch or a loop."""

    name: str
    ops: list[Op] = field(default_factory=list)
    arguments: list[Op] = field(default_factory=list)
    """Of a function, each with one output. They are not among `ops`."""
    outputs: list[Ref] = field(default_factory=list)
    targets: list[Op] = field(default_factory=list)

    def bodies(self) -> Iterator["Body"]:
        yield self
        for op in self.ops:
            for body in op.bodies:
                yield from body.bodies()


def node_names() -> Names:
    """Return a source of unique names that numbers repeats as TensorFlow does: `add_1`."""
    return Names("_", 1)


def ordered(ops: list[Op]) -> list[Op]:
    """Sort ops topologically. Those in and behind a cycle come last."""
    return list(dict.fromkeys([*topological_order({op: op.needs() for op in ops}), *ops]))
