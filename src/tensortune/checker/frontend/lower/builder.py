"""The state of one body while it is lowered: its terms, regions and variables."""

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tensortune.checker.frontend.ir import Exit, Tag, Term

Field = tuple[str, int, str]
"""`name.attribute` or `name["key"]`: the name, the reading term's tag, the attribute or key."""
Variable = str | Field
Changes = dict[Variable, int | None]
"""The term that some variables hold; None for one that has no known value."""
HANDLERS: dict[type, Callable[[Any, Any], Any]] = {}
"""The method that lowers each class of syntax node."""


class Builder:
    """Builds SSA form in one pass over structured code. Terms are known by their indices.

    Its subclasses add the lowering of expressions, of statements and of definitions, in that order.
    """

    def __init_subclass__(cls) -> None:
        """Register the methods named `visit_<node class>`. `ast.NodeVisitor` dispatches slowly."""
        for name, method in vars(cls).items():
            if name.startswith("visit_"):
                HANDLERS[getattr(ast, name.removeprefix("visit_"))] = method

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.regions: list[list[int]] = []
        """The fields of each `Region`."""
        self.region = -1
        """The number of the innermost open region, or -1."""
        self.values: dict[Variable, int | None] = {}
        """The term that each variable holds at this point."""
        self.overwritten: Changes = {}
        """The values from before the current arm of a branch."""
        self.fields: dict[str, dict[Field, None]] = {}
        """For each name, those of its fields that may have a value."""
        self.constants: dict[tuple[type, object], int] = {}
        self.attributes: set[str] = set()
        self.named: list[Term] = []
        """The imports and stores, which the index needs."""
        self.free: dict[str, int] = {}
        """The FREE term of each name that is read from an outer scope."""
        self.captured: dict[str, list[int]] = {}
        """For each name that an inner body reads, the terms that it may see."""
        self.outer_names: set[str] = set()
        """Declared `global` or `nonlocal`."""
        self.shared: set[str] = set()
        """Rebound by an inner function, so no one term reaches a use."""

    def add(
        self, tag: int, operands: Sequence[int] = (), label: Any = None, extra: Any = None
    ) -> int:
        """Append a term, and return its index."""
        self.terms.append((tag, operands, label, extra))
        return len(self.terms) - 1

    def add_named(self, tag: int, operands: Sequence[int], name: str, extra: Any = None) -> int:
        """Append an import or a store, and note it for the file's index of names."""
        self.named.append((tag, operands, name, extra))
        return self.add(tag, operands, name, extra)

    def constant(self, value: object) -> int:
        """Return the body's one term for a literal."""
        key = (type(value), value)
        term = self.constants.get(key)
        if term is None:
            term = self.constants[key] = len(self.terms)
            self.terms.append((Tag.CONST, (), value, None))
        return term

    def read(self, name: str) -> int:
        """Return the term that a name holds here; a FREE term if an outer scope binds it."""
        term = self.values.get(name)
        if term is not None and name not in self.shared:
            return term
        term = self.free.get(name)
        if term is None or name in self.outer_names or name in self.shared:
            term = self.free[name] = len(self.terms)
            self.terms.append((Tag.FREE, (), name, None))
        return term

    def assign(self, name: str, term: int) -> None:
        """Lower `name = term`, which also forgets what was stored in the name's fields."""
        if name in self.outer_names:
            self.add_named(Tag.STORE_NAME, (term,), name)
            return
        if name not in self.overwritten:
            self.overwritten[name] = self.values.get(name)
        self.values[name] = term
        if name in self.fields:
            self.forget_fields(name)
        if name in self.captured:
            self.captured[name].append(term)

    def bind(self, variable: Variable, term: int | None) -> None:
        """Set a variable's present term, in a way that `end_arm` can undo."""
        if variable not in self.overwritten:
            self.overwritten[variable] = self.values.get(variable)
        self.values[variable] = term
        if term is not None and not isinstance(variable, str):
            self.track(variable)

    def track(self, field: Field) -> None:
        self.fields.setdefault(field[0], {})[field] = None

    def forget_fields(self, name: str) -> None:
        for field in self.fields.pop(name):
            if self.values.get(field) is not None:
                self.bind(field, None)

    def term_or_read(self, variable: Variable, term: int | None) -> int | None:
        """Return the term; for a field that this body has not set, a new read of that field."""
        if term is not None or isinstance(variable, str):
            return term
        name, tag, key = variable
        if tag == Tag.ATTR:
            self.attributes.add(key)
            return self.add(Tag.ATTR, (self.read(name),), key)
        return self.add(Tag.ITEM, (self.read(name), self.constant(key)))

    def capture(self, names: Iterable[str]) -> None:
        """Note that an inner body sees these names' present and later values."""
        for name in names:
            seen = self.captured.setdefault(name, [])
            term = self.values.get(name)
            if term is not None and term not in seen[-1:]:
                seen.append(term)

    def begin_arm(self) -> Changes:
        """Start to record the assignments of a branch's arm. Pass the result to `end_arm`."""
        outer, self.overwritten = self.overwritten, {}
        return outer

    def end_arm(self, outer: Changes) -> Changes:
        """Undo the arm's assignments, and return them."""
        values = self.values
        made = {variable: values[variable] for variable in self.overwritten}
        values.update(self.overwritten)
        for variable, term in self.overwritten.items():
            if term is not None and not isinstance(variable, str):
                self.track(variable)
        self.overwritten = outer
        return made

    def merge(self, arms: Sequence[Changes], test: int | None = None) -> None:
        """Continue after a branch, with a PHI for each variable on which its arms differ."""
        if len(arms) == 1:
            for variable, term in arms[0].items():
                self.bind(variable, term)
            return
        assigned: Changes = {}
        for arm in arms:
            assigned.update(arm)
        for variable in assigned:
            before = self.values.get(variable)
            left = dict.fromkeys([arm.get(variable, before) for arm in arms])
            if len(left) == 1:
                self.bind(variable, next(iter(left)))
                continue
            filled = [self.term_or_read(variable, term) for term in left]
            terms = [term for term in filled if term is not None]
            joined = terms[0] if len(terms) == 1 else self.add(Tag.PHI, terms, test)
            self.bind(variable, joined)

    def open_region(self, kind: int, control: int, line: int, column: int) -> int:
        first = len(self.terms)
        self.regions.append([kind, self.region, control, first, first, line, column, 0])
        self.region = len(self.regions) - 1
        return self.region

    def set_control(self, control: int) -> None:
        self.regions[self.region][2] = control

    def close_region(self, exit: int = Exit.FALLS_THROUGH) -> None:
        region = self.regions[self.region]
        region[4], region[7] = len(self.terms), exit
        self.region = region[1]
