"""Move a `map` to just after its `batch`, and switch its record parser."""

import ast

from tensortune.checker.edits.imports import LocalName
from tensortune.checker.edits.method_chains import holder_key, method_of, target_of
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.reorder_calls import move_after
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.data.batch_rules import OnBatch, effect_on_batch
from tensortune.checker.frameworks.tensorflow.data.pipeline import Downstream
from tensortune.checker.frameworks.tensorflow.data.vectorization import propagate
from tensortune.checker.frameworks.tensorflow.tf_api import DATASET_STEPS
from tensortune.checker.frameworks.tensorflow.versions import builds_graphs, release_of
from tensortune.checker.frontend.lower.magics import CELL_MAGIC
from tensortune.checker.proofs.pipelines import prove_moving_maps
from tensortune.checker.rules.tensorflow.map_before_batch.path_to_batch import (
    PathToBatch,
    counted_by,
    path_to_batch,
)
from tensortune.checker.rules.tensorflow.map_before_batch.preconditions import can_batch_first
from tensortune.checker.rules.tensorflow.shared.imports import local_tf_name
from tensortune.checker.semantic.program import File, Value
from tensortune.checker.semantic.stdlib import words
from tensortune.checker.semantic.uses import uses

SINGLE, BATCHED = "parse_single_example", "parse_example"
HARMLESS_CALLS = words("print len int min max")
HARMLESS_METHODS = DATASET_STEPS - {"apply"} | words("format info debug warning cardinality")
LEAVING = (ast.Return, ast.Break, ast.Continue, ast.Raise, ast.Yield, ast.YieldFrom, ast.Await)


def move_map(step: Value, flow: Downstream, syntax: Syntax) -> Plan | None:
    """Rewrite `.map(f).shuffle(n).batch(m)` as `.shuffle(n).batch(m).map(f)`."""
    first = syntax.call_of(step)
    path = path_to_batch(syntax, first) if first else None
    if path is None or path.batch is None:
        return None
    classified = [step, *(each for route in flow.routes for each in (route.batch, *route.between))]
    values = {syntax.call_of(each): each for each in classified if each.body is step.body}
    if not {path.batch, *path.maps} <= values.keys() or _has_other_users(syntax, path, flow):
        return None
    cells = {syntax.source.cell_at(node.lineno) for node in (path.maps[0], path.batch)}
    if len(cells) > 1 and any(cell and CELL_MAGIC.match(cell.text) for cell in cells):
        return None  # It may have a scope of its own, and must keep a body.
    if any(_rebinds(syntax, path, node) for node in path.maps):
        return None
    if not can_batch_first([values[node] for node in path.maps]):
        return None
    parsers = {p: values[node] for node in path.maps for p in _record_parsers(values[node])}
    local_names: list[LocalName] = []
    switches = [_switch(syntax, parser, step, local_names) for parser in parsers]
    if not all(switches):
        return None
    inner = list(dict.fromkeys(change for switch in switches for change in switch))
    what = "the maps" if path.maps[1:] else "the map"
    message = f"Move {what} to just after `batch`"
    if parsers:
        message += f", and parse with `{BATCHED}`"
    changes, batch = move_after(syntax, path.maps, path.batch, inner), path.batch
    is_shared = not all(_is_only_user(*pair) for pair in parsers.items())
    if is_shared and _may_need_batches(step.body.file):
        unsafe_reason = "the parser's other users have TensorFlow 2.1, or pass batches"
        return Plan(changes, message, unsafe_reason)
    plan = Plan(changes, message, "it does the same for a batch, and nothing else needs it first")
    last = syntax.statement_of(batch).end_lineno or batch.lineno
    lines = range(syntax.statement_of(path.maps[0]).lineno, last + 1)
    switched = list(filter(None, map(syntax.call_of, parsers)))
    return prove(
        plan,
        syntax,
        step,
        batch,
        lambda run: prove_moving_maps(run, path.maps, path.passed, batch, switched, lines),
        *local_names,
    )


def _record_parsers(step: Value) -> list[Value]:
    """Return the calls that have to become `parse_example`."""
    ops = [op for propagator in propagate(step) for op in propagator.ops]
    return [call for call, node in ops if effect_on_batch(node.op) is OnBatch.PARSES_RECORD]


def _is_active(node: ast.AST) -> bool:
    """Whether a node may change an object, look at the dataset from elsewhere, or leave."""
    if isinstance(node, ast.Call):
        is_harmless = method_of(node) in HARMLESS_METHODS or holder_key(node.func) in HARMLESS_CALLS
        return not is_harmless
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, (*LEAVING, ast.AugAssign))


def _kept_holders(syntax: Syntax, path: PathToBatch) -> list[ast.expr]:
    """Return what still holds the unbatched dataset after the batch."""
    assert path.batch is not None
    statement = syntax.statement_of(path.batch)
    target = target_of(statement, getattr(statement, "value", statement))
    rebound = target and holder_key(target)
    return [holder for key, holder in path.holders.items() if key != rebound]


def _has_other_users(syntax: Syntax, path: PathToBatch, flow: Downstream) -> bool:
    """Whether other code may read the mapped dataset, and would now get unmapped elements.

    For example:

        mapped = data.map(parse)
        train, preview = mapped.batch(32), mapped.take(1)
    """
    kept = _kept_holders(syntax, path)
    if any(isinstance(holder, ast.Attribute) for holder in kept):
        return True
    assert path.batch is not None
    start, end = syntax.end(path.maps[0]), syntax.end(path.batch)
    if any(_is_read(syntax, path, holder, start, end) for holder in path.holders.values()):
        return True
    batches = {route.batch.merged for route in flow.routes}
    return _is_visible(syntax, path) and bool(flow.other_uses or len(batches) > 1)


def _is_read(syntax: Syntax, path: PathToBatch, holder: ast.expr, start: int, end: int) -> bool:
    """Whether something in a span reads a holder, other than to batch or count it."""
    reads = syntax.scopes.reads(holder.id, holder) if isinstance(holder, ast.Name) else []
    up = syntax.parents
    return any(
        read not in path.reads and read not in (counted_by(up[read]), counted_by(up[up[read]]))
        for read in syntax.scopes.between(reads, start, end)
    )


def _is_visible(syntax: Syntax, path: PathToBatch) -> bool:
    """Whether other code can get at the dataset before it is batched."""
    nodes = (node for bystander in path.bystanders for node in ast.walk(bystander))
    is_exposed = _kept_holders(syntax, path) or any(map(_is_active, nodes))
    return bool(path.holders and is_exposed)


def _rebinds(syntax: Syntax, path: PathToBatch, node: ast.Call) -> bool:
    """Whether a name that the map uses is bound again before the place that it moves to."""
    assert path.batch is not None
    given = [*node.args, *(keyword.value for keyword in node.keywords)]
    start, end = syntax.end(node), syntax.end(path.batch)
    return any(
        read.id in path.holders or syntax.scopes.is_bound_between(read.id, read, start, end)
        for part in given
        for read in syntax.scopes.outer_reads(part)
    )


def _switch(
    syntax: Syntax, parser: Value, step: Value, local_names: list[LocalName]
) -> list[Change]:
    """Return the changes that turn `parse_single_example` into `parse_example`.

    There are none if the parser is in another file: a fix edits one.
    """
    call = syntax.call_of(parser) if parser.body.file is step.body.file else None
    if call is None or parser.merged is step.merged:
        return []
    start, end = syntax.span(call.func)
    if method_of(call) == SINGLE:
        return [Change(end - len(SINGLE), end, BATCHED)]
    name = local_tf_name(syntax, step.body.file, call, f"io.{BATCHED}")
    if name is None or holder_key(call.func) != SINGLE:
        return []
    local_names.append(name)
    return [*name.changes, Change(start, end, name.text)]


def _may_need_batches(file: File) -> bool:
    """Whether `parse_example` may refuse a single record, as it does before TensorFlow 2.1."""
    release = release_of(file)
    return release.is_before(2, 1) or (builds_graphs(file) and not release.is_from(2, 1))


def _is_only_user(parser: Value, step: Value) -> bool:
    """Whether each function between the map and the parser serves nothing else."""
    site = parser
    while site.frame.entry and site.merged is not step.merged:
        users = {use.reader.merged for use in uses(site.body.definition, through_wrappers=True)}
        site = site.frame.entry.call
        if users - {site.merged}:
            return False
    return site.merged is step.merged
