"""Lower a module, and each class and function in it, to the bodies of the IR."""

import ast
import marshal
from collections import defaultdict
from collections.abc import Iterator

from tensortune.checker.frontend.ir import (
    DECORATOR,
    GLOBAL,
    IN_LOOP,
    LOOPED_METHOD,
    OTHER_STORE,
    OWN_STORE,
    STAR_IMPORT,
    SUBCLASS,
    Block,
    BodyHeader,
    ModuleIR,
    Region,
    Scope,
    Tag,
)
from tensortune.checker.frontend.lower.annotations import type_name
from tensortune.checker.frontend.lower.parser import Parsed
from tensortune.checker.frontend.lower.statements import Definition, Statements

LOCAL_DATA = (
    Tag.PARAM,
    Tag.ELEMENT,
    Tag.LOOP_PHI,
    Tag.ITEM,
    Tag.CONTAINER,
    Tag.ENTER,
    Tag.OP,
    Tag.CONST,
)
"""The terms whose attributes are methods of data, and not names from a module."""
BARE_CALL = "("
"""Marks a looped call of a global, until the whole module is known."""
Mentions = dict[str, list[int]]


def lower_module(parsed: Parsed) -> ModuleIR:
    """Lower a parsed file. This consumes its syntax tree."""
    ir = ModuleIR([], defaultdict(list), [], [], [], {})
    module = BodyBuilder(parsed, ir, ("<module>", Scope.MODULE, -1, -1, 1, 0))
    module.block(parsed.tree.body)
    module.finish(None)
    module.index_bare_calls()
    module.index_aliases()
    imports = list(dict.fromkeys(ir.imports))
    return ir._replace(mentions=dict(ir.mentions), imports=imports)


def _calls_something(node: Definition) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


class BodyBuilder(Statements):
    """Lowers one module, class or function, and adds the names in it to the file's index."""

    def __init__(self, parsed: Parsed, ir: ModuleIR, header: BodyHeader) -> None:
        super().__init__(header[1], ir.imports, parsed)
        self.ir = ir
        self.number = len(ir.headers)
        self.needs: set[str] = set()
        """The names that it, or an inner body, reads from outside."""
        ir.headers.append(header)
        ir.bodies.append(b"")

    def visit_FunctionDef(self, node: Definition) -> None:
        """Lower a `def` or a `class`. Each decorator becomes a CALL."""
        decorators = []
        for part in node.decorator_list:
            decorators.append(self.lower(part))
            if "property" in (type_name(part) or "") and _calls_something(node):
                self.ir.properties.append(node.name)
        term = self.class_(node) if isinstance(node, ast.ClassDef) else self.function(node)
        while decorators:
            part = node.decorator_list[len(decorators) - 1]
            span = (part.lineno, part.col_offset, part.end_lineno, part.end_col_offset)
            term = self.add(Tag.CALL, (decorators.pop(), term), DECORATOR, span)
        self.assign(node.name, term)
        node.body.clear()  # Freeing the nodes is cheaper while they are still in the CPU's cache.

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def inner(self, name: str, scope: int, node: ast.stmt | ast.expr) -> "BodyBuilder":
        """Return the builder of a body that is defined at this point."""
        column = self.parsed.column(node.lineno, node.col_offset)
        header = (name, scope, self.number, len(self.terms), node.lineno, column)
        return BodyBuilder(self.parsed, self.ir, header)

    def class_(self, node: ast.ClassDef) -> int:
        bases = [self.lower(base) for base in node.bases]
        body = self.inner(node.name, Scope.CLASS, node)
        for name in filter(None, map(self.class_name, bases)):
            self.ir.mentions[SUBCLASS + name].append(body.number)
        body.block(node.body)
        body.finish(node)
        self.adopt(body)
        return self.add(Tag.CLASS, bases, body.number)

    def class_name(self, term: int) -> str | None:
        """Return the last name that a base class is written with."""
        tag, operands, label, _ = self.terms[term]
        if tag == Tag.ITEM:  # `Base[T]`
            return self.class_name(operands[0])
        if tag == Tag.CALL and label == DECORATOR:
            return self.class_name(operands[1])
        if tag == Tag.CLASS:
            return self.ir.headers[label][0]
        return str(label) if tag <= Tag.LAST_NAMED else None

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> int:
        signature = node.args
        positional = [*signature.posonlyargs, *signature.args]
        first_default = len(positional) - len(signature.defaults)
        offered = enumerate([*signature.defaults, *signature.kw_defaults], first_default)
        defaults = {position: self.lower(default) for position, default in offered if default}
        body = self.inner(getattr(node, "name", "lambda"), Scope.FUNCTION, node)
        for parameter in (*positional, *signature.kwonlyargs):
            body.parameter(parameter)
        star = body.parameter(signature.vararg) if signature.vararg else -1
        double_star = body.parameter(signature.kwarg) if signature.kwarg else -1
        parameters, returns = len(body.terms), None
        if isinstance(node, ast.Lambda):
            body.add(Tag.RETURN, (body.lower(node.body),))
        else:
            body.block(node.body)
            returns = type_name(node.returns)
        body.finish(node, (len(positional), parameters, star, double_star), returns)
        self.adopt(body)
        return self.add(Tag.FUNCTION, list(defaults.values()), body.number, list(defaults))

    visit_Lambda = function

    def parameter(self, node: ast.arg) -> int:
        term = self.values[node.arg] = len(self.terms)
        self.terms.append((Tag.PARAM, (), node.arg, node.annotation and type_name(node.annotation)))
        return term

    def adopt(self, body: "BodyBuilder") -> None:
        """Take note of the names that an inner body reads and rebinds."""
        if self.scope != Scope.CLASS:
            self.capture(body.needs)
        self.needs |= body.needs
        if body.outer_names or body.shared:
            self.shared |= body.outer_names | body.shared.difference(body.values)

    def finish(
        self,
        node: ast.stmt | ast.expr | None,
        signature: tuple[int, int, int, int] = (0, 0, -1, -1),
        returns: str | None = None,
    ) -> None:
        """Index and encode the body. `node` is the class or function; a module has none."""
        bindings = {}
        if self.captured:
            bindings = dict(sorted(pair for pair in self.captured.items() if pair[1]))
        if self.scope != Scope.FUNCTION:
            # A module's functions mostly run when it is complete; a notebook's, between its cells.
            keeps_earlier = self.scope == Scope.MODULE and self.parsed.is_notebook
            for name, term in self.values.items():
                if term is not None and isinstance(name, str):
                    earlier = bindings.get(name, ()) if keeps_earlier else ()
                    bindings[name] = [term, *(other for other in earlier if other != term)]
        self.index_names(bindings)
        self.needs.difference_update(() if self.scope == Scope.CLASS else bindings)
        self.needs.update(self.free, self.outer_names)
        if self.parsed.columns_differ(node):
            self.correct_columns()
        shared = sorted(self.shared.intersection(bindings)) if self.shared else ()
        code = (self.terms, self.regions, bindings, shared, *signature, returns)
        self.ir.bodies[self.number] = marshal.dumps(code)  # The fields of a `Code`.

    def index_names(self, bindings: dict[str, list[int]]) -> None:
        """Enter the body in `ModuleIR.mentions`, under each name that it reads or stores."""
        terms, names = self.terms, self.attributes.union(self.free)
        for tag, operands, label, extra in self.named:
            if tag == Tag.IMPORT:
                names.add(label)
                self.imports.append(extra)
            elif tag == Tag.STORE_ATTR and operands[0] == 0 and terms[0][0] == Tag.PARAM:
                names.add(OWN_STORE + label)
            else:
                names.add(OTHER_STORE + label)
        if self.scope == Scope.CLASS:
            names.update(OWN_STORE + name for name in bindings)
        elif self.scope == Scope.MODULE:
            names.update(
                GLOBAL + name for name, bound in bindings.items() if terms[bound[0]][2] != name
            )
        if self.regions:
            names.update(self.called_in_loops())
        mentions, number = self.ir.mentions, self.number
        for name in names:
            mentions[name].append(number)

    def called_in_loops(self) -> Iterator[str]:
        """Yield the keys of `ModuleIR.mentions` for the calls in this body's loops."""
        terms, done = self.terms, 0
        for kind, _, _, first, end, *_ in self.regions:
            if kind <= Block.WHILE and end > done:
                done = end
                for call in [term for term in terms[first:end] if term[0] == Tag.CALL]:
                    root = callee = terms[call[1][0]]
                    while root[0] == Tag.ATTR:
                        root = terms[root[1][0]]
                    if callee[0] in (Tag.FREE, Tag.PARAM):
                        yield BARE_CALL + callee[2] if callee[0] == Tag.FREE else IN_LOOP
                    elif callee[0] <= Tag.LAST_NAMED and root[0] not in LOCAL_DATA:
                        yield IN_LOOP + callee[2]
                    elif callee[0] == Tag.ATTR:
                        yield LOOPED_METHOD + callee[2]

    def index_bare_calls(self) -> None:
        """Count a call of an imported or aliased global under the name that it stands for."""
        mentions = self.ir.mentions
        found: Mentions = defaultdict(list)
        has_star = any(name == STAR_IMPORT for _, _, name in self.imports)
        for key in [key for key in mentions if key[0] == BARE_CALL]:
            callers, name, term = mentions.pop(key), key[1:], self.values.get(key[1:])
            if term is not None and self.terms[term][0] <= Tag.LAST_NAMED:
                name = self.terms[term][2]
            elif term is None and not has_star:
                continue
            found[IN_LOOP + name] += callers
        self.add_mentions(found)

    def index_aliases(self) -> None:
        """Count the readers of `from a import b as c`, or of `c = a.b`, among those of `b`."""
        terms, mentions = self.terms, self.ir.mentions
        found: Mentions = defaultdict(list)
        for alias, term in self.values.items():
            if term is None or not isinstance(alias, str) or alias not in mentions:
                continue
            choices = terms[term][1] if terms[term][0] == Tag.PHI else (term,)
            for name in sorted({*filter(None, map(self.imported_name, choices))} - {alias}):
                self.ir.aliases.setdefault(name, []).append(alias)
                found[name] += mentions[alias]
        self.add_mentions(found)

    def add_mentions(self, found: Mentions) -> None:
        mentions = self.ir.mentions
        for name, bodies in found.items():
            mentions[name] = list({*mentions[name], *bodies})

    def imported_name(self, term: int) -> str | None:
        """Return the last name of something that is taken from an imported module."""
        last = root = self.terms[term]
        while root[0] == Tag.ATTR:
            root = self.terms[root[1][0]]
        return last[2] if root[0] == Tag.IMPORT and (last is not root or root[3][2]) else None

    def correct_columns(self) -> None:
        """Turn the tree's offsets in bytes into columns, in all terms and regions."""
        column = self.parsed.column
        for index, (tag, operands, label, at) in enumerate(self.terms):
            if tag == Tag.CALL or (tag in (Tag.OP, Tag.STORE_ITEM) and at):
                span = (at[0], column(at[0], at[1]), at[2], column(at[2], at[3]))
                self.terms[index] = (tag, operands, label, span)
            elif tag == Tag.ATTR and at:
                self.terms[index] = (tag, operands, label, (at[0], column(*at)))
        regions = map(Region._make, self.regions)
        self.regions = [[*r._replace(column=column(r.line, r.column))] for r in regions]
