"""Move an expression to before the statement that repeats it."""

import ast

from tensortune.checker.edits import layout
from tensortune.checker.edits.plan import Change
from tensortune.checker.edits.syntax import COMPREHENSIONS, Syntax


def is_made_in(syntax: Syntax, read: ast.Name, statement: ast.stmt) -> bool:
    """Whether a statement binds the variable that is read."""
    return syntax.scopes.is_bound_between(read.id, read, *syntax.span(statement))


def can_precede(syntax: Syntax, statement: ast.stmt) -> bool:
    """Whether new lines can stand before a statement, and keep their meaning there."""
    head = layout.head_of(syntax, statement)
    is_in_class = isinstance(syntax.scopes.of(statement), ast.ClassDef)
    is_clause = syntax.text.startswith("elif", head)
    declares = syntax.scopes.declared and any(
        isinstance(node, ast.Global | ast.Nonlocal)
        and syntax.scopes.of(node) is syntax.scopes.of(statement)
        for node in ast.walk(statement)
    )
    return layout.starts_line(syntax, head) and not (is_in_class or is_clause or declares)


def has_effect_on_names(node: ast.AST) -> bool:
    """Whether an expression binds a name or suspends its function, and so cannot move."""
    return any(
        isinstance(part, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom)
        for part in ast.walk(node)
    )


def loose_reads(syntax: Syntax, node: ast.expr) -> list[ast.Name]:
    """Return the reads of outer variables, which a comprehension's own are not."""
    clauses = [c for n in ast.walk(node) if isinstance(n, COMPREHENSIONS) for c in n.generators]
    own = {n.id for clause in clauses for n in ast.walk(clause.target) if isinstance(n, ast.Name)}
    return [read for read in syntax.scopes.outer_reads(node) if read.id not in own]


def can_leave_block(syntax: Syntax, statement: ast.stmt) -> bool:
    """Whether a statement can be taken out of its block.

    The last statement stays, so that no block is left empty, whichever fixes are applied.
    """
    block, position = syntax.place(statement)
    return position + 1 < len(block) and layout.has_own_lines(syntax, statement)


def take_out(
    syntax: Syntax, node: ast.expr, anchor: ast.stmt, wanted_name: str
) -> tuple[str, Change]:
    """Return the lines that compute an expression before a statement, and the change in there."""
    scopes, statement = syntax.scopes, syntax.statement_of(node)
    indent = layout.indentation(syntax, layout.head_of(syntax, anchor))
    match statement:
        case ast.Assign(targets=[ast.Name(id=name) as target], value=value) if (
            value is node
            and statement is not anchor
            and scopes.is_bound_once(name, target)
            and can_leave_block(syntax, statement)
            and (scopes.of(statement) is scopes.of(anchor) or scopes.claim_global(name))
        ):
            start, end = layout.lines_of(syntax, statement)
            old = layout.indentation(syntax, syntax.start(statement))
            lines = layout.reindent(syntax, start, end, old, indent)
            return lines, layout.without_lines(syntax, start, end)
    name = scopes.fresh(wanted_name)
    head = f"{indent}{name} = "
    lines = f"{head}{layout.expression_text(syntax, node, indent, len(head))}\n"
    start, end = syntax.span(node)
    return lines, Change(start, end, f"{name} " if syntax.text[end : end + 1].isalpha() else name)


def insert_before(syntax: Syntax, anchor: ast.stmt, lines: str) -> Change:
    """Return the change that puts lines before a statement and the comments over it."""
    place = layout.above_comments(syntax, anchor)
    return Change(place, place, lines)
