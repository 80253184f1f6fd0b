"""The record of what a program may do, in the order of execution."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tensortune.checker.proofs.scopes import Scope
from tensortune.checker.proofs.values import Kind, Object, Value, is_kind


class Effect(Enum):
    """What an event does."""

    NEW = auto()
    """Makes its operand."""
    READ = auto()
    """Reads a variable, an attribute or a container's items. The operand holds them."""
    WRITE = auto()
    """Changes them, or an array's values."""
    MAY_RAISE = auto()
    """Asserts something, or reads a variable that may not be set."""
    COMPUTE = auto()
    """Gives a result that depends on nothing but its operands' values."""
    SHAPE = auto()
    """Reads a static shape."""
    STATE = auto()
    """A TensorFlow op on a variable, an iterator or a model's weights."""
    DRAW = auto()
    """A TensorFlow op that draws random numbers, and has no seed of its own."""
    SEEDED_DRAW = auto()
    READ_FILE = auto()
    WRITE_FILE = auto()
    IMPURE = auto()
    """Python code that gives another result each time, such as a clock or NumPy's draws."""
    SHOW = auto()
    """Turns its operands into text."""
    PRINT = auto()
    INSPECT = auto()
    """Depends on more than its operands' values: on their identity, class or autograd graph."""
    ITERATE = auto()
    """Takes elements from a dataset."""
    TRACE = auto()
    """Calls a `tf.function`, or gives a dataset a function. `inner` holds what tracing does."""
    RUN = auto()
    """A session runs its operands."""
    TAPE = auto()
    SEED = auto()
    GRAPH_MODE = auto()
    UNKNOWN = auto()
    """Runs code that is not understood."""


PURE = (Effect.NEW, Effect.READ, Effect.WRITE, Effect.MAY_RAISE, Effect.COMPUTE)
"""The effects of pure code, provided that it writes only to objects that it has made itself."""


class Block(Enum):
    """The kinds of construct that decide whether, when and how often code runs."""

    LOOP = auto()
    BRANCH = auto()
    TRY = auto()
    """Errors in it may be caught. So it is in a `with` that is not understood."""
    WITH = auto()
    TRACE = auto()
    CALLBACK = auto()
    """Code that is not understood runs it: at any time, on any thread, and in any block."""


class Region(NamedTuple):
    """A block that is being executed, also in a function further up the stack."""

    block: Block
    node: ast.AST
    start: int
    """The index of its first event."""
    serial: int
    """Tells it from every other."""
    is_certain: bool = False
    """Whether it runs whenever the code around it does."""
    manager: Value = ()


Path = tuple[Region, ...]
"""The blocks that are open at some point of the execution, from the outermost."""


def is_within(path: Path, block: Block) -> bool:
    return any(region.block is block for region in path)


def is_managed_by(path: Path, kind: Kind) -> bool:
    """Whether a `with` statement is open whose manager always has this kind."""
    return any(is_kind(region.manager, kind) for region in path)


class Call(NamedTuple):
    """A function's dotted name and its arguments.

    An operator is a call too. A method's first argument is its receiver.
    """

    name: str
    args: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    spread: Value | None = None
    """Further arguments of unknown number, from `*` or `**`."""

    @property
    def word(self) -> str:
        """The last component of its dotted name: the function, method or operator."""
        return self.name.rpartition(".")[2]

    def values(self) -> Iterator[Value]:
        yield from self.args
        yield from (value for _, value in self.keywords)
        if self.spread is not None:
            yield self.spread


class Event(NamedTuple):
    """One effect, with the code that has it, the objects that it uses and the value it gives."""

    effect: Effect
    time: int
    """Its index in the record."""
    node: ast.AST
    path: Path
    name: str
    operands: tuple[Object, ...]
    result: Value
    call: Call | None
    inner: range

    @property
    def word(self) -> str:
        """The last component of its dotted name."""
        return self.name.rpartition(".")[2]

    def is_within(self, block: Block) -> bool:
        return is_within(self.path, block)

    @property
    def may_be_caught(self) -> bool:
        """Whether the program may go on after an error here, as it does if a thread dies."""
        return self.is_within(Block.TRY) or self.is_within(Block.CALLBACK)


class Visit(NamedTuple):
    """One evaluation of an expression or statement."""

    steps: range
    """The ticks of the interpreter's clock, which tell what lies within what."""
    times: range
    """Its events."""
    value: Value
    path: Path
    scope: Scope
