"""Follow a dataset from a `map` to its `batch`, through chains and the statements of one block."""

import ast
from dataclasses import dataclass, field

from tensortune.checker.edits.method_chains import holder_key, target_of
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.tf_api import PASSABLE_STEPS

MAX_STATEMENTS = 200
IN_PLACE = (ast.Attribute, ast.Call, ast.keyword, ast.Tuple, ast.List, ast.Dict, ast.withitem)
"""What these hold is computed once and always, when their statement runs."""


@dataclass
class PathToBatch:
    """The code between a `map` and its `batch`."""

    maps: list[ast.Call]
    """The first map, and the later ones that have to move with it."""
    batch: ast.Call | None = None
    passed: list[ast.Call] = field(default_factory=list)
    """The steps that the maps move past, such as `shuffle`."""
    bystanders: list[ast.AST] = field(default_factory=list)
    """The other code that would now run before the map is traced."""
    holders: dict[str, ast.expr] = field(default_factory=dict)
    """The names and attributes that hold the unbatched dataset, by their code."""
    reads: set[ast.AST] = field(default_factory=set)
    """Their reads that lead on to the batch."""


def path_to_batch(syntax: Syntax, first: ast.Call) -> PathToBatch | None:
    """Return the path from a `map` to its `batch`; None if anything else touches the dataset.

    For example:

        data = data.map(parse)
        data = data.shuffle(100).batch(32)
    """
    path = PathToBatch([first])
    top, statement = _climb(syntax, first, path), syntax.statement_of(first)
    block, position = syntax.place(statement)
    following = iter(block[position + 1 : position + MAX_STATEMENTS])
    while top and not path.batch:
        target = target_of(statement, top)
        if target is None:
            return None
        key = holder_key(target) or ""
        path.holders[key] = target
        for statement in following:
            reads = _mentions(statement, key)
            if not reads:
                path.bystanders.append(statement)
            elif not _only_passes(syntax, statement, key, path):
                break
        else:
            return None
        loads = [read for read in reads if isinstance(read.ctx, ast.Load)]
        if len(loads) != 1 or not _runs_with(syntax, loads[0], statement):
            return None
        path.reads.add(loads[0])
        top = _climb(syntax, loads[0], path)
        path.bystanders += _computed_before(syntax, loads[0], statement)
    return path if path.batch else None


def _climb(syntax: Syntax, node: ast.expr, path: PathToBatch) -> ast.expr | None:
    """Follow a chain of steps up to the batch or its end; None if some other step comes."""
    while isinstance(read := syntax.parents[node], ast.Attribute):
        call = syntax.parents[read]
        if not isinstance(call, ast.Call) or call.func is not read:
            return None
        if read.attr == "map":
            path.maps.append(call)
        elif read.attr == "batch" or read.attr in PASSABLE_STEPS:
            path.bystanders += [*call.args, *call.keywords]
            if read.attr == "batch":
                path.batch = call
                return call
            path.passed.append(call)
        else:
            return None
        node = call
    return node


def _mentions(node: ast.AST, key: str) -> list[ast.Name | ast.Attribute]:
    named = (each for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
    counted = set(map(counted_by, ast.walk(node)))
    return [each for each in named if holder_key(each) == key and each not in counted]


def counted_by(node: ast.AST) -> ast.AST | None:
    """Return what a call takes the length of. A map does not change that."""
    match node:
        case ast.Call(func=ast.Name("len") | ast.Attribute(attr="cardinality"), args=[dataset]):
            return dataset
        case ast.Call(func=ast.Attribute(value=dataset, attr="cardinality"), args=[]):
            return dataset
    return None


def _only_passes(syntax: Syntax, branch: ast.stmt, key: str, path: PathToBatch) -> bool:
    """Whether it is an `if` that at most shuffles, repeats or trims the dataset.

    For example:

        if training:
            data = data.shuffle(100)
    """
    if not isinstance(branch, ast.If) or _mentions(branch.test, key):
        return False
    path.bystanders.append(branch.test)
    for statement in (*branch.body, *branch.orelse):
        reads = _mentions(statement, key)
        if not reads:
            path.bystanders.append(statement)
        elif not _only_passes(syntax, statement, key, path):
            loads = [read for read in reads if isinstance(read.ctx, ast.Load)]
            arm = PathToBatch([])
            top = _climb(syntax, loads[0], arm) if len(loads) == 1 else None
            if not top or arm.maps or arm.batch or target_of(statement, top) not in reads:
                return False
            path.reads.add(loads[0])
            path.passed += arm.passed
            path.bystanders += arm.bystanders
    return True


def _runs_with(syntax: Syntax, node: ast.AST, statement: ast.stmt) -> bool:
    """Whether a node is computed exactly once when its statement runs."""
    between = next(up for up in syntax.ancestors(node) if not isinstance(up, IN_PLACE))
    return between is statement and not isinstance(statement, ast.While)


def _computed_before(syntax: Syntax, node: ast.AST, statement: ast.stmt) -> list[ast.AST]:
    """Return the parts of a statement that stand to the left of a node."""
    found: list[ast.AST] = []
    while node is not statement:
        parent = syntax.parents[node]
        parts = [] if parent is statement else list(ast.iter_child_nodes(parent))
        start = syntax.start(node) if isinstance(node, ast.expr) else 0
        found += [p for p in parts if isinstance(p, ast.expr) and syntax.end(p) <= start]
        node = parent
    return found
