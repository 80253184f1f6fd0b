"""Take apart chains of method calls, such as `rows = rows.shuffle(9).batch(4)`."""

import ast


def method_of(call: ast.AST) -> str | None:
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
        return call.func.attr
    return None


def receiver_of(call: ast.Call) -> ast.expr:
    assert isinstance(call.func, ast.Attribute)
    return call.func.value


def holder_key(node: ast.AST) -> str | None:
    """Return the dotted text of a name or a chain of attributes, such as `self.rows`."""
    if isinstance(node, ast.Attribute):
        base = holder_key(node.value)
        return base and f"{base}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def target_of(statement: ast.stmt, value: ast.AST) -> ast.expr | None:
    """Return the one name or attribute that a statement sets to a value."""
    match statement:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return target if statement.value is value and holder_key(target) else None
    return None
