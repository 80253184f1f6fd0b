"""The interpreter's heap and record: what holds what, what may alias, and what escapes."""

import ast
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

from tensortune.checker.proofs.events import (
    Block,
    Call,
    Effect,
    Event,
    Path,
    Region,
    Visit,
)
from tensortune.checker.proofs.values import (
    ANYTHING,
    FIXED,
    ITEMS,
    KEYS,
    SEQUENCES,
    TF_VALUES,
    Kind,
    Library,
    Object,
    Shape,
    Value,
    constant,
    join,
    objects,
    only,
)
from tensortune.checker.semantic.query.limits import MAX_PROOF_STEPS

SETS_A_MODE = (Kind.SESSION, Kind.TAPE, Kind.GRAD_MODE)
SHOWS_ITS_BASE = (Kind.ARRAY, Kind.TORCH, Kind.VIEW)
NO_TIMES = range(0)


class NotUnderstoodError(Exception):
    """A library's function is used in a way that its model does not cover."""


class UnprovableError(Exception):
    """The program may change how Python or a framework works, so nothing about it is shown."""

    def __init__(self, node: ast.AST | None) -> None:
        self.node = node


class Machine(ABC):
    """The state of the abstract interpreter, as the models of libraries see it.

    The heap only grows. A program is run again until it stops doing so.
    """

    def __init__(self, start: ast.AST) -> None:
        self.node = start
        self.context: tuple[Hashable, ...] = ()
        """The calls that are in progress."""
        self.path: Path = ()
        self.events: list[Event] = []
        self.visits: dict[ast.AST, list[Visit]] = defaultdict(list)
        self.has_grown = False
        self.steps = 0
        """A clock that ticks for each expression, statement and event, in all rounds."""
        self.unset_read: ast.AST | None = None
        """Where this round has read a variable or attribute that nothing has set."""
        self.callbacks: dict[Object, None] = {}
        """The functions that have escaped."""
        self.exposed: ast.AST | None = None
        """Where unknown code first gets at the memory of a tensor of TensorFlow's."""
        self._heap: dict[Hashable, Object] = {}

    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def method(self, receiver: Value, name: str, *args: Value) -> Value:
        """Call a special method of a library's object."""

    @abstractmethod
    def iterate(self, iterable: Value) -> Value:
        """Return what its elements may be."""

    @abstractmethod
    def operator(self, symbol: str, *operands: Value) -> Value: ...

    @abstractmethod
    def is_inert(self, name: str) -> bool:
        """Whether a part of a library changes nothing but its arguments and the outside world."""

    def new(
        self,
        kind: Kind,
        dtype: str | None = None,
        shape: Shape | None = None,
        traits: Iterable[str] = (),
        role: Hashable = None,
    ) -> Object:
        """Return the abstract object for the current expression and calling context.

        `role` tells apart the objects that one expression makes.
        """
        facts = dtype, shape, frozenset(traits)
        key = (self.node, self.context, kind, role, facts)
        made = self._heap.get(key)
        if made is None:
            made = self._heap[key] = Object(kind, self.node, *facts)
        self.emit(Effect.NEW, (made,))
        return made

    def emit(
        self,
        effect: Effect,
        operands: Iterable[Object] = (),
        result: Value = (),
        call: Call | None = None,
        name: str = "",
        inner: range = NO_TIMES,
    ) -> Value:
        """Record an event at the current expression, and return `result`."""
        self.tick()
        place = len(self.events), self.node, self.path, call.name if call else name
        self.events.append(Event(effect, *place, tuple(operands), result, call, inner))
        return result

    def tick(self, steps: int = 1) -> None:
        self.steps += steps
        MAX_PROOF_STEPS.check(self.steps)

    def note_unset(self) -> Value:
        """Note a read of something that nothing has set, and return the empty value.

        A later round may find the value. If none does, the program has not been understood.
        """
        self.unset_read = self.unset_read or self.node
        return ()

    @contextmanager
    def inside(self, block: Block, is_certain: bool = False, manager: Value = ()) -> Iterator[None]:
        """Open a block around the events that are recorded meanwhile."""
        outer = self.path
        self.tick()
        region = Region(block, self.node, len(self.events), self.steps, is_certain, manager)
        self.path = (*outer, region)
        try:
            yield
        finally:
            self.path = outer

    @contextmanager
    def in_context(self, *calls: Hashable) -> Iterator[None]:
        """Extend the calling context, so that the objects made meanwhile are told apart."""
        outer, self.context = self.context, (*self.context, *calls)
        try:
            yield
        finally:
            self.context = outer

    @property
    def is_tracing(self) -> bool:
        return any(region.block is Block.TRACE for region in self.path)

    def store(self, holder: Object, key: Hashable, value: Value) -> None:
        """Add a value to what a field may hold: a weak update. An escaped holder lets it escape."""
        old = holder.fields.get(key)
        new = join(old or (), value) if value != old else value
        if new != old:
            holder.fields[key], self.has_grown = new, True
            if holder.escape and holder.kind is not Kind.DATASET:
                self.escape(value)

    def mutate(self, target: Object, name: str = "") -> None:
        """Record a change in place. `name` is the method that makes it."""
        if not target.is_mutated:
            target.is_mutated = self.has_grown = True
        self.emit(Effect.WRITE, (target,), name=name)

    def view(self, made: Object, bases: Iterable[Object]) -> None:
        """Note that an object may be one of these, or use its memory."""
        for base in bases:
            if base not in made.viewed and base is not made:
                made.viewed[base] = made.aliases[base] = base.aliases[made] = None
                if made.escape and _shows(made, base):
                    self.escape((base,))

    def escape(self, *values: Value) -> None:
        """Hand values, with all that they hold, to code that is not understood."""
        pending = [atom for value in values for atom in value]
        for atom in pending:
            if type(atom) is Library and not self.is_inert(atom.name):
                raise UnprovableError(self.node)
            if type(atom) is not Object or atom.escape:
                continue
            if atom.kind in SETS_A_MODE or atom.kind is Kind.CHECKPOINT:
                raise UnprovableError(self.node)
            atom.escape, self.has_grown = self.node, True
            if atom.kind in (*TF_VALUES, Kind.DATASET, Kind.TABLE):
                self.exposed = self.exposed or self.node
            if atom.kind is Kind.FUNCTION:
                self.callbacks[atom] = None
            elif atom.kind is not Kind.DATASET:  # Its fields only describe its elements.
                pending += (held for value in atom.fields.values() for held in value)
            pending += (base for base in atom.viewed if _shows(atom, base))

    def unknown(self, *values: Value) -> Value:
        """Run code that is not understood, on these values."""
        self.escape(*values)
        return self.emit(Effect.UNKNOWN, objects(*values), ANYTHING)

    def sequence(self, kind: Kind, items: Iterable[Value], role: Hashable = None) -> Value:
        """Return a list or tuple of exactly these items."""
        listed = list(items)
        made = self.new(kind, shape=(len(listed),), role=role)
        for index, item in enumerate(listed):
            self.store(made, index, item)
        return (made,)

    def collection(
        self, kind: Kind, item: Value, length: int | None = None, role: Hashable = None
    ) -> Value:
        """Return a container whose items are all alike."""
        made = self.new(kind, shape=(length,), traits=("alike",), role=role)
        self.store(made, ITEMS, item)
        return (made,)

    def contents(self, container: Object) -> Value:
        """Return all its items; of a dictionary, the values."""
        if container.escape and container.kind is not Kind.TUPLE:
            raise NotUnderstoodError
        for base in container.viewed if container.kind is Kind.VIEW else ():
            self.contents(base)  # A dictionary's view shows what that holds at the time.
        self.emit(Effect.READ, (container,))
        return join(*(value for key, value in container.fields.items() if key is not KEYS))

    def positions(self, value: Value) -> list[Value] | None:
        """Return the items in order, if it is one list or tuple whose items can be told apart."""
        if len(value) != 1 or type(made := value[0]) is not Object or made.kind not in SEQUENCES:
            return None
        count = length_of(value)
        if count is None or "alike" in made.traits:
            return None
        self.emit(Effect.READ, (made,))
        return [made.field(index) for index in range(count)]


def _shows(view: Object, base: Object) -> bool:
    """Whether code that has a view can get at its base. A variable's slice can assign to it."""
    return view.kind in SHOWS_ITS_BASE or (view.kind in TF_VALUES and base.kind in TF_VALUES)


def shape_of(made: Object) -> Shape | None:
    """Return the shape that an object always has.

    Code that is not understood may reshape an array, and any code may lengthen a list.
    """
    if made.kind in (Kind.LIST, Kind.DICT):
        return None if made.is_mutated or made.escape else made.shape
    return None if made.kind is Kind.ARRAY and made.escape else made.shape


def length_of(value: Value) -> int | None:
    """Return the length that it always has. An iterator may be used up."""
    if isinstance(text := constant(value), str):
        return len(text)
    sized = (*SEQUENCES, Kind.DICT, Kind.VIEW, Kind.ARRAY, Kind.TENSOR)
    shapes = [shape_of(a) if type(a) is Object and a.kind in sized else None for a in value]
    length = only(shape[0] if shape else None for shape in shapes)
    return None if length == FIXED else length
