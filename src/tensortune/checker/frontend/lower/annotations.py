"""Reduce a type annotation to a dotted name, or to `container[element]`."""

import ast

WRAPPERS = frozenset({"Optional", "Final", "Annotated", "ClassVar"})


def type_name(node: ast.expr | None) -> str | None:
    """Return the one type that the annotation names, apart from `None`."""
    if node is None:
        return None
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        base = type_name(node.value)
        return base and f"{base}.{node.attr}"
    if isinstance(node, ast.Constant):
        return _parse_quoted(node.value) if isinstance(node.value, str) else None
    if isinstance(node, ast.BinOp):
        return _only_type([node.left, node.right])
    if isinstance(node, ast.Subscript) and (generic := type_name(node.value)):
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        name = generic.rpartition(".")[2]
        if name == "Union":
            return _only_type(parts)
        if name in WRAPPERS and parts:
            return type_name(parts[0])
        element = _only_type(parts)
        return f"{generic}[{element}]" if element else generic
    return None


def _parse_quoted(text: str) -> str | None:
    try:
        return type_name(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError):
        return None


def _only_type(nodes: list[ast.expr]) -> str | None:
    types = [n for n in nodes if not (isinstance(n, ast.Constant) and n.value in (None, ...))]
    return type_name(types[0]) if len(types) == 1 else None
