"""The data model of the analysis: a program's files, their bodies, and frames of SSA values.

`Program` > `Group` > `File` > `Body` wrap the IR, and decode it on demand. A `Frame` is a body in
one calling context, and a `Value` is one term of the IR in one frame. So the same term can have
other answers for each call.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from tensortune.checker.frontend.ir import (
    DECORATOR,
    GLOBAL,
    OTHER_STORE,
    OWN_STORE,
    SPREAD_KEYWORDS,
    Code,
    Component,
    LinkedFile,
    Region,
    Scope,
    Span,
    Tag,
)
from tensortune.checker.semantic.query.lazy import lazy
from tensortune.checker.semantic.query.limits import SearchLimit
from tensortune.checker.semantic.query.solver import SETTLED, UNASKED, Cell, Solver

if TYPE_CHECKING:
    from tensortune.checker.semantic.framework import Framework

TEST_WORDS = ("TestCase", "pytest", "unittest", "assertEqual", "assertAllClose")
Pointee = Hashable
"""One thing that a value may be; see `points_to.objects`."""
PointsToSet = tuple[Pointee, ...]


def between(indices: Sequence[int], first: int, end: int) -> Sequence[int]:
    """Return those of some sorted indices that lie from `first` up to `end`."""
    return indices[bisect_left(indices, first) : bisect_left(indices, end)]


_SINGLETONS = [(index,) for index in range(2000)]


def _singletons(count: int) -> list[tuple[int]]:
    """Return `(0,)`, `(1,)` and so on. Most entries of a body's tables are one of these."""
    return _SINGLETONS if count <= len(_SINGLETONS) else [(index,) for index in range(count)]


class Program:
    """One component of a project, with the memoized answers of all queries about it.

    Points-to sets and callers depend on each other. Their functions are handed in, so that the
    modules which compute them can import one way.
    """

    def __init__(
        self,
        component: Component,
        evaluate: Callable[[Value], PointsToSet],
        find_callers: Callable[[Body], tuple[Value, ...]],
        frameworks: Framework,
        declared: Callable[[str], Any],
    ) -> None:
        files = [File(self, path, component[path]) for path in sorted(component)]
        self.modules = {file.stem: file for file in files}
        self.stems = {stem[:length] for stem in self.modules for length in range(1, len(stem) + 1)}
        """The stem of every module and folder."""
        kinds = [[file for file in files if file.is_test == is_test] for is_test in (False, True)]
        self.groups = [Group(members) for members in kinds if members]
        self.packages = {package for file in files for package in file.packages}
        self.evaluate = evaluate
        self.find_callers = find_callers
        self.frameworks = frameworks
        """All that is known of libraries, merged into one."""
        self.declared = declared
        """Gives the TensorFlow release that settings or requirements name for a path."""
        self.solver = Solver()
        self.memo: dict[Hashable, Any] = {}
        """The answers of the `memoized` and `fixpoint` queries."""
        self.frames: list[Frame] = []
        self.operands: dict[tuple[int, ...], tuple[int, ...]] = {}
        """Interns the terms' tuples of operands."""
        self.gaps: dict[tuple[str, int], SearchLimit] = {}
        """The lines, by path and number, at which the present rule's search was cut short."""

    def dismantle(self) -> None:
        """Break the reference cycles, after which nothing of the program can be used.

        The garbage collector would take a third as long as the analysis itself.
        """
        self.memo.clear()
        for frame in self.frames:
            for value in frame.values.values():
                value.answer = value._arguments = None
            frame.values.clear()
            del frame.values.frame
        for file in self.modules.values():
            for body in file._bodies.values():
                vars(body).clear()
        for holder in (*self.modules.values(), *self.groups, self):
            vars(holder).clear()


class Group:
    """The shipped files of a component, or its unit tests, with an index of their names.

    The two are searched apart, since what tests pass says nothing of real use.
    """

    def __init__(self, files: list[File]) -> None:
        self.files = files
        self.program = files[0].program
        for file in files:
            file.group = self

    @lazy
    def importers(self) -> dict[File, list[File]]:
        """For each module, the files of this group that import it directly."""
        found: dict[File, list[File]] = {}
        for file in self.files:
            for dots, module, name in file.ir.imports:
                stem = file.imports.get((dots, module), ())
                for target in filter(None, map(self.program.modules.get, (stem, (*stem, name)))):
                    found.setdefault(target, []).append(file)
        return found

    @lazy
    def _index(self) -> dict[str, list[File]]:
        index: dict[str, list[File]] = defaultdict(list)
        for file in self.files:
            for name in file.ir.mentions:
                index[name].append(file)
        return index

    @property
    def names(self) -> Collection[str]:
        """Every name that is read, and with its prefix, stored."""
        return self._index.keys()

    @lazy
    def defined(self) -> set[str]:
        """Every name that a class or module binds, or that is stored as an attribute."""
        return {name[1:] for name in self._index if name[:1] in (OWN_STORE, OTHER_STORE, GLOBAL)}

    def files_mentioning(self, name: str) -> list[File]:
        return self._index.get(name, [])

    def mentioning(self, name: str) -> list[Body]:
        """Return the bodies that `ModuleIR.mentions` lists for a name. It decodes nothing."""
        return [body for file in self.files_mentioning(name) for body in file.mentioning(name)]


class File:
    """One module or notebook."""

    group: Group

    def __init__(self, program: Program, path: str, linked: LinkedFile) -> None:
        self.program = program
        self.path = path
        """Relative to the project's root, with slashes."""
        packed, self.stem, self.imports = linked
        self.ir = packed.unpacked()
        self.packages = {name.partition(".")[0] for dots, name, _ in packed.imports if not dots}
        """The top-level packages that it imports."""
        self._bodies: dict[int, Body] = {}

    @property
    def is_test(self) -> bool:
        """Whether it holds unit tests. A name does not tell: `test.py` mostly evaluates a model."""
        if "test" not in self.path.rpartition("/")[2]:
            return False
        has_tests = "tests/" in self.path and any(h[0].startswith("test_") for h in self.ir.headers)
        return has_tests or any(word in self.ir.mentions for word in TEST_WORDS)

    def body(self, number: int) -> Body:
        body = self._bodies.get(number)
        if body is None:
            body = self._bodies[number] = Body(self, number)
        return body

    def mentioning(self, name: str) -> list[Body]:
        numbers = self.ir.mentions.get(name)
        return list(map(self.body, sorted(numbers))) if numbers else []


class Body:
    """A module, class or function. Its code is decoded when first needed."""

    def __init__(self, file: File, number: int) -> None:
        self.file = file
        self.program = file.program
        self.number = number
        header = file.ir.headers[number]
        self.name, self.scope, parent, self._definition, self.line, self.column = header
        self.parent = file.body(parent) if parent >= 0 else None
        self._callers = Cell(None)

    def __repr__(self) -> str:
        return f"<{self.file.path}:{self.line} {self.name}>"

    @lazy
    def code(self) -> Code:
        return Code.decode(self.file.ir.bodies[self.number], self.program.operands)

    def peek(self) -> Code:
        """Return its code without keeping it, for a look that mostly finds nothing."""
        encoded = self.file.ir.bodies[self.number]
        return vars(self).get("code") or Code.decode(encoded, self.program.operands)

    def may_spell(self, word: str) -> bool:
        """Whether a name, keyword or string in it may contain the word. It decodes nothing."""
        return word.encode() in self.file.ir.bodies[self.number]

    @lazy
    def frame(self) -> Frame:
        """The merged frame, in which a parameter is whatever any caller passes."""
        return Frame(self)

    @property
    def definition(self) -> Value:
        """The FUNCTION or CLASS term that defines it."""
        assert self.parent is not None
        return self.parent.frame.value(self._definition)

    @property
    def owner(self) -> Body | None:
        """The class that this is a method of."""
        return self.parent if self.parent and self.parent.scope == Scope.CLASS else None

    @property
    def is_nested(self) -> bool:
        """Whether its free names may be another function's."""
        outer = (self.owner or self).parent
        return outer is not None and outer.scope != Scope.MODULE

    @property
    def callers(self) -> tuple[Value, ...] | None:
        """The calls and property reads that run this function; None while they are being found."""
        program = self.program
        return program.solver.solve(self._callers, program.find_callers, self)  # type: ignore[no-any-return]

    @lazy
    def by_tag(self) -> dict[int, list[int]]:
        """The terms of each tag, in order."""
        found: dict[int, list[int]] = {}
        for index, term in enumerate(self.code.terms):
            if term[0] in found:
                found[term[0]].append(index)
            else:
                found[term[0]] = [index]
        return found

    @lazy
    def call_names(self) -> list[tuple[int, str | None]]:
        """Each call's term, with the name of its callee if that is an attribute."""
        terms, attribute = self.code.terms, Tag.ATTR
        callees = [(index, terms[terms[index][1][0]]) for index in self.by_tag.get(Tag.CALL, ())]
        return [(index, callee[2] if callee[0] == attribute else None) for index, callee in callees]

    @lazy
    def calls_by_name(self) -> dict[str, list[int]]:
        """The calls of each name, be it a variable's or an attribute's."""
        terms, found = self.code.terms, dict[str, list[int]]()
        for index in self.by_tag.get(Tag.CALL, ()):
            tag, _, name, _ = terms[terms[index][1][0]]
            if tag <= Tag.LAST_NAMED or tag in (Tag.PARAM, Tag.LOOP_PHI):
                found.setdefault(name, []).append(index)
        return found

    @lazy
    def readers(self) -> dict[int, Sequence[int]]:
        """For each term, the terms that have it as an operand."""
        found: dict[int, Any] = {}
        terms = self.code.terms
        for alone, term in zip(_singletons(len(terms)), terms, strict=False):
            for operand in term[1]:
                known = found.setdefault(operand, alone)
                if known is alone:
                    continue
                if type(known) is tuple:
                    found[operand] = [known[0], alone[0]]
                elif known[-1] != alone[0]:
                    known.append(alone[0])
        return found

    @lazy
    def by_name(self) -> dict[str, Sequence[int]]:
        """The terms that read or store each name."""
        found: dict[str, Any] = {}
        terms, last = self.code.terms, Tag.STORE_NAME
        for alone, term in zip(_singletons(len(terms)), terms, strict=False):
            if term[0] <= last and (known := found.setdefault(term[2], alone)) is not alone:
                if type(known) is tuple:
                    found[term[2]] = [*known, *alone]
                else:
                    known += alone
        return found

    @lazy
    def names_of(self) -> dict[int, list[str]]:
        """The names by which other bodies reach each term."""
        found: dict[int, list[str]] = {}
        for name, indices in self.code.bindings.items():
            for index in indices:
                found.setdefault(index, []).append(name)
        return found

    @lazy
    def unused_merges(self) -> set[int]:
        """The `PHI` and `LOOP_PHI` terms that lead to no use.

        A name that one loop after another assigns is carried through them all, mostly in vain.
        """
        terms, regions = self.code.terms, self.code.regions
        unused = {*self.by_tag.get(Tag.PHI, ()), *self.by_tag.get(Tag.LOOP_PHI, ())}
        if not unused:
            return unused
        tests = {region.control for region in regions}
        used = [
            index
            for index in unused
            if index in tests
            or not unused.issuperset(self.readers.get(index, ()))
            or any(map(self._may_be_read_elsewhere, self.names_of.get(index, ())))
        ]
        unused.difference_update(used)
        for index in used:
            used += (earlier := unused.intersection(terms[index][1]))
            unused -= earlier
        return unused

    def _may_be_read_elsewhere(self, name: str) -> bool:
        file = self.file
        is_imported = name in file.group.names and file in file.group.importers
        return self.parent is not None or name in file.ir.mentions or is_imported

    def regions_from(self, first: int, end: int) -> list[Region]:
        """Return the regions that start in a range of terms, or at its end."""
        regions, start = self.code.regions, attrgetter("first")
        return regions[
            bisect_left(regions, first, key=start) : bisect_right(regions, end, key=start)
        ]

    @lazy
    def regions_by_control(self) -> dict[int, list[Region]]:
        """The regions that each test, iterable or context manager governs."""
        found: dict[int, list[Region]] = {}
        for region in self.code.regions:
            found.setdefault(region.control, []).append(region)
        return found

    @lazy
    def innermost_regions(self) -> list[int]:
        """For each term, the number of the innermost region around it, or -1."""
        innermost = [-1] * len(self.code.terms)
        for number, region in enumerate(self.code.regions):
            innermost[region.first : region.end] = [number] * (region.end - region.first)
        return innermost


class Arguments(NamedTuple):
    """What a call passes, with partial applications resolved."""

    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    spread: tuple[Value, ...] = ()
    """`*args`, `**kwargs`, and whatever follows `*args` by position."""

    def get(self, position: int | None, *names: str) -> Value | None:
        """Return the argument at a position, or else the one with any of these keywords."""
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((value for name, value in self.keywords if name in names), None)

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *(value for _, value in self.keywords), *self.spread]

    def followed_by(self, other: Arguments) -> Arguments:
        """Return what a `partial` with these arguments passes, when it is called with others."""
        return Arguments(
            self.positional + other.positional,
            other.keywords + self.keywords,
            self.spread + other.spread,
        )


class Entry(NamedTuple):
    """How one call enters a function."""

    call: Value
    arguments: Arguments
    closure: Frame
    """The frame in which the function was defined."""
    receiver: Value | None
    instance: Pointee | None
    """What the receiver points to."""
    compiled: Pointee | None
    """The transform, such as a `tf.function`, that the call goes through."""
    mapped: bool
    """Whether a library calls it once for each element, as `map` does."""


class _Values(dict[int, "Value"]):
    """Makes each value when it is first asked for."""

    __slots__ = ("frame",)
    frame: Frame

    def __missing__(self, index: int) -> Value:
        value = self[index] = Value(self.frame, index)
        return value


class Frame:
    """A body in one calling context: as one call sees it or, without an entry, as all calls do."""

    __slots__ = ("body", "contexts", "entry", "terms", "value", "values")

    def __init__(self, body: Body, entry: Entry | None = None, contexts: int = 0) -> None:
        self.body = body
        self.entry = entry
        self.contexts = contexts
        """If it was entered to learn a result, how many frames that may take down to this level."""
        self.terms = body.code.terms
        self.values = _Values()
        self.values.frame = self
        self.value: Callable[[int], Value] = self.values.__getitem__
        body.program.frames.append(self)

    @property
    def program(self) -> Program:
        return self.body.program

    def tagged(self, tag: int) -> list[Value]:
        return [self.value(index) for index in self.body.by_tag.get(tag, ())]

    def tagged_in(self, tag: int, first: int, end: int) -> list[Value]:
        """Return the values with a tag in a range of terms."""
        return list(map(self.value, between(self.body.by_tag.get(tag, ()), first, end)))

    def named(self, name: str, *tags: int) -> list[Value]:
        """Return the reads or stores of a name that have one of the tags."""
        terms = self.terms
        return [self.value(i) for i in self.body.by_name.get(name, ()) if terms[i][0] in tags]

    def bound_to(self, name: str) -> list[Value]:
        """Return what other bodies may see when they read one of this body's variables."""
        return [self.value(index) for index in self.body.code.bindings.get(name, ())]

    @property
    def closure(self) -> Frame | None:
        """The frame in which the body was defined."""
        if self.entry:
            return self.entry.closure
        return self.body.parent.frame if self.body.parent else None


def _operand_at(position: int) -> Any:
    return property(lambda value: value.frame.values[value.inputs[position]])


class Value(Cell):
    """A term of the SSA form, as one frame sees it. Its cell holds its points-to set.

    What its operands, `label` and `extra` mean depends on its tag; see `Tag`. Read them by the
    names below, each of which holds for the tags beside it.
    """

    __slots__ = ("_arguments", "body", "extra", "frame", "index", "inputs", "label", "tag")

    subject: Value = _operand_at(0)  # Any tag: the first operand, whichever of these it is.
    callee: Value = subject  # CALL
    base: Value = subject  # ATTR, ITEM, their stores, UNPACK
    iterable: Value = subject  # ELEMENT
    manager: Value = subject  # ENTER
    returned: Value = subject  # RETURN, YIELD
    initial: Value = subject  # LOOP_PHI: the value before the loop
    inner: Value = subject  # OP with one operand, such as `not`
    left: Value = subject  # OP
    right: Value = _operand_at(1)  # OP
    start: Value = left  # OP "slice"
    stop: Value = right  # OP "slice"
    key: Value = right  # ITEM, STORE_ITEM
    decorated: Value = right  # CALL of a decorator
    stored: Value = _operand_at(-1)  # A store; an ATTR or ITEM that one in its body reaches

    # Other names for the slots `label` and `extra`. They are set below the class.
    identifier: str  # FREE, ATTR, IMPORT, PARAM, LOOP_PHI, STORE_ATTR, STORE_NAME
    literal: Any  # CONST
    symbol: str  # OP
    container_type: str  # CONTAINER, COMPREHENSION
    keyword_names: Sequence[str]  # CALL
    body_number: int  # FUNCTION, CLASS
    test_index: int | None  # PHI
    position: int | None  # UNPACK
    span: Span  # CALL, STORE_ITEM, an OP that is assigned
    import_parts: tuple[int, str, str]  # IMPORT
    with_defaults: Sequence[int]  # FUNCTION

    def __init__(self, frame: Frame, index: int) -> None:
        self.frame = frame
        self.body = frame.body
        self.index = index
        self.tag, self.inputs, self.label, self.extra = frame.terms[index]
        self.answer = ()
        self.mark = UNASKED
        self._arguments: Arguments | None = None

    def __repr__(self) -> str:
        term = self.frame.terms[self.index]
        return f"<{self.body.file.path} {self.body.name}%{self.index} {term}>"

    @property
    def points_to(self) -> PointsToSet:
        """The abstract objects that it may be. They are computed when first asked for."""
        if self.mark != SETTLED:
            program = self.body.program
            program.solver.solve(self, program.evaluate, self)
        return self.answer  # type: ignore[no-any-return]

    def with_earlier(self, answer: PointsToSet) -> PointsToSet:
        return tuple(dict.fromkeys((*self.answer, *answer)))

    @property
    def program(self) -> Program:
        return self.body.program

    @property
    def merged(self) -> Value:
        """The same term as all callers see it."""
        return self.frame.body.frame.value(self.index)

    def operand(self, position: int) -> Value:
        return self.frame.values[self.inputs[position]]

    def argument(self, position: int) -> Value:
        """Return what a call is given at a place in its text, by position or by keyword."""
        return self.operand(position + 1 if position >= 0 else position)

    @property
    def argument_values(self) -> list[Value]:
        """All that a call is given, in the order of its text."""
        return self.operands[1:]

    @property
    def updates(self) -> list[Value]:
        """What a variable that a loop carries is at each end of an iteration."""
        return self.operands[1:]

    @property
    def loop_number(self) -> int:
        """The region of the loop that an ELEMENT, LOOP_PHI or COMPREHENSION belongs to."""
        return cast("int", self.label if self.tag == Tag.ELEMENT else self.extra)

    @property
    def annotation(self) -> str | None:
        """The type that a PARAM or ANNOTATED is declared with."""
        return cast("str | None", self.label if self.tag == Tag.ANNOTATED else self.extra)

    @property
    def operands(self) -> list[Value]:
        return list(map(self.frame.value, self.inputs))

    @property
    def readers(self) -> list[Value]:
        """The terms of its body that have it as an operand."""
        return list(map(self.frame.value, self.body.readers.get(self.index, ())))

    @property
    def live_readers(self) -> list[Value]:
        """The readers, but for the merges after branches and loops that nothing uses."""
        unused, value = self.body.unused_merges, self.frame.value
        return [value(i) for i in self.body.readers.get(self.index, ()) if i not in unused]

    @property
    def calls(self) -> list[Value]:
        """The calls that have it as their callee."""
        return [r for r in self.readers if r.tag == Tag.CALL and r.inputs[0] == self.index]

    @property
    def line(self) -> int:
        """The line of a call or an attribute. Most other terms give that of their body."""
        return self.extra[0] if self.extra else self.body.line

    @property
    def name(self) -> str | None:
        """The name that it is read by, where the IR keeps one."""
        if self.tag <= Tag.LAST_NAMED or self.tag in (Tag.PARAM, Tag.LOOP_PHI):
            return cast("str | None", self.label)
        return None

    @property
    def method(self) -> str | None:
        """For a call of `receiver.name(...)`, the name."""
        if self.tag != Tag.CALL:
            return None
        callee = self.frame.terms[self.inputs[0]]
        return callee[2] if callee[0] == Tag.ATTR else None

    @property
    def receiver(self) -> Value:
        """For a call of `receiver.name(...)`, the receiver."""
        return self.callee.base

    @property
    def root(self) -> Value:
        """The start of a chain of attributes."""
        terms, index = self.frame.terms, self.index
        while terms[index][0] == Tag.ATTR:
            index = terms[index][1][0]
        return self.frame.value(index)

    @property
    def arguments(self) -> Arguments:
        """What a call passes. Any other term, such as the read of a property, passes nothing."""
        if self._arguments is None:
            self._arguments = self._sorted_arguments() if self.tag == Tag.CALL else Arguments()
        return self._arguments

    def _sorted_arguments(self) -> Arguments:
        values = list(map(self.frame.value, self.inputs[1:]))
        names: Sequence[str] = () if self.label == DECORATOR else self.label
        count = len(values) - len(names)
        known = 0
        while known < count and (values[known].label != "star" or values[known].tag != Tag.OP):
            known += 1
        if not names:
            return Arguments(tuple(values[:known]), (), tuple(values[known:]))
        named = list(zip(names, values[count:], strict=True))
        return Arguments(
            tuple(values[:known]),
            tuple(pair for pair in named if pair[0] != SPREAD_KEYWORDS),
            (*values[known:count], *(value for name, value in named if name == SPREAD_KEYWORDS)),
        )

    @property
    def is_decoration(self) -> bool:
        return self.tag == Tag.CALL and self.label == DECORATOR

    @property
    def defined_function(self) -> Body | None:
        """The function whose definition this is, under any decorators."""
        value = self
        while value.is_decoration:
            value = value.decorated
        return value.body.file.body(value.body_number) if value.tag == Tag.FUNCTION else None

    def is_op(self, *symbols: str) -> bool:
        return self.tag == Tag.OP and self.label in symbols

    def regions(self) -> Iterator[tuple[int, Region]]:
        """Yield the regions around it with their numbers, innermost first."""
        regions = self.body.code.regions
        number = self.body.innermost_regions[self.index] if regions else -1
        while number >= 0:
            yield number, regions[number]
            number = regions[number].parent


_LABELS = "identifier literal symbol container_type keyword_names body_number test_index position"
for _name in _LABELS.split():
    setattr(Value, _name, vars(Value)["label"])  # A slot is read faster than a property.
for _name in ("span", "import_parts", "with_defaults"):
    setattr(Value, _name, vars(Value)["extra"])

ByBody = dict[Body, list[Value]]
"""Some terms, in their order within each body."""


def by_body(terms: Iterable[Value]) -> ByBody:
    """Group terms by their bodies."""
    found: ByBody = {}
    for term in terms:
        found.setdefault(term.body, []).append(term)
    return {body: sorted(each, key=attrgetter("index")) for body, each in found.items()}
