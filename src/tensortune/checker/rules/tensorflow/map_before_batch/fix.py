"""Move a `map` to just after its `batch`, and switch its record parser."""

import ast
from itertools import islice

from tensortune.checker.edits.imports import LocalName
from tensortune.checker.edits.method_chains import holder_key, method_of, target_of
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.reorder_calls import moved_after
from tensortune.checker.edits.safety import proven
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.data.batch_rules import OnBatch, on_batch
from tensortune.checker.frameworks.tensorflow.data.pipeline import Onward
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


def move_map(step: Value, flow: Onward, syntax: Syntax) -> Plan | None:
    first = syntax.call_of(step)
    way = path_to_batch(syntax, first) if first else None
    if way is None or way.batch is None:
        return None
    classified = [step, *(each for route in flow.routes for each in (route.batch, *route.between))]
    values = {syntax.call_of(each): each for each in classified if each.body is step.body}
    if not {way.batch, *way.maps} <= values.keys() or _has_other_users(syntax, way, flow):
        return None
    cells = {syntax.source.cell_at(node.lineno) for node in (way.maps[0], way.batch)}
    if len(cells) > 1 and any(cell and CELL_MAGIC.match(cell.text) for cell in cells):
        return None  # It may have a scope of its own, and must keep a body.
    if any(_rebinds(syntax, way, node) for node in way.maps):
        return None
    if not can_batch_first([values[node] for node in way.maps]):
        return None
    parsers = {p: values[node] for node in way.maps for p in _record_parsers(values[node])}
    spellings: list[LocalName] = []
    switches = [_switch(syntax, parser, step, spellings) for parser in parsers]
    if not all(switches):
        return None
    inner = list(dict.fromkeys(change for switch in switches for change in switch))
    what = "the maps" if way.maps[1:] else "the map"
    message = f"Move {what} to just after `batch`" + (
        f", and parse with `{BATCHED}`" if parsers else ""
    )
    changes, batch = moved_after(syntax, way.maps, way.batch, inner), way.batch
    is_shared = not all(_is_only_user(*pair) for pair in parsers.items())
    if is_shared and _may_need_batches(step.body.file):
        return Plan(
            changes, message, "the parser's other users have TensorFlow 2.1, or pass batches"
        )
    plan = Plan(changes, message, "it does the same for a batch, and nothing else needs it first")
    last = syntax.statement_of(batch).end_lineno or batch.lineno
    lines = range(syntax.statement_of(way.maps[0]).lineno, last + 1)
    switched = list(filter(None, map(syntax.call_of, parsers)))
    return proven(
        plan,
        syntax,
        step,
        batch,
        lambda run: prove_moving_maps(run, way.maps, way.passed, batch, switched, lines),
        *spellings,
    )


def _record_parsers(step: Value) -> list[Value]:
    """Return the calls that have to become `parse_example`."""
    ops = [(call, on_batch(node.op)) for tracer in propagate(step) for call, node in tracer.ops]
    return [call for call, known in ops if known and known.effect is OnBatch.PARSES_RECORD]


def _is_active(node: ast.AST) -> bool:
    """Whether code may change an object, look at the dataset from elsewhere, or leave."""
    for part in ast.walk(node):
        if isinstance(part, ast.Call):
            if (
                method_of(part) not in HARMLESS_METHODS
                and holder_key(part.func) not in HARMLESS_CALLS
            ):
                return True
        elif isinstance(part, (*LEAVING, ast.AugAssign)) or (
            isinstance(part, ast.Attribute | ast.Subscript) and not isinstance(part.ctx, ast.Load)
        ):
            return True
    return False


def _kept_holders(syntax: Syntax, way: PathToBatch) -> list[ast.expr]:
    """Return what still holds the unbatched dataset after the batch."""
    assert way.batch is not None
    statement = syntax.statement_of(way.batch)
    target = target_of(statement, getattr(statement, "value", statement))
    return [
        holder for key, holder in way.holders.items() if not target or key != holder_key(target)
    ]


def _has_other_users(syntax: Syntax, way: PathToBatch, flow: Onward) -> bool:
    kept = _kept_holders(syntax, way)
    if any(isinstance(holder, ast.Attribute) for holder in kept):
        return True
    assert way.batch is not None
    start, end = syntax.end(way.maps[0]), syntax.end(way.batch)
    if any(_is_read(syntax, way, holder, start, end) for holder in way.holders.values()):
        return True
    batches = {route.batch.merged for route in flow.routes}
    return _is_visible(syntax, way) and bool(flow.other_uses or len(batches) > 1)


def _is_read(syntax: Syntax, way: PathToBatch, holder: ast.expr, start: int, end: int) -> bool:
    """Whether something in a span reads a holder, other than to batch or count it."""
    reads = syntax.scopes.reads(holder.id, holder) if isinstance(holder, ast.Name) else []
    return any(
        read not in way.reads and read not in map(counted_by, islice(syntax.ancestors(read), 2))
        for read in syntax.scopes.between(reads, start, end)
    )


def _is_visible(syntax: Syntax, way: PathToBatch) -> bool:
    """Whether other code can get at the dataset before it is batched."""
    is_exposed = _kept_holders(syntax, way) or any(map(_is_active, way.bystanders))
    return bool(way.holders and is_exposed)


def _rebinds(syntax: Syntax, way: PathToBatch, node: ast.Call) -> bool:
    """Whether a name that the map uses is bound again before the place that it moves to."""
    assert way.batch is not None
    given = [*node.args, *(keyword.value for keyword in node.keywords)]
    start, end = syntax.end(node), syntax.end(way.batch)
    return any(
        read.id in way.holders or syntax.scopes.is_bound_between(read.id, read, start, end)
        for part in given
        for read in syntax.scopes.outer_reads(part)
    )


def _switch(syntax: Syntax, parser: Value, step: Value, spellings: list[LocalName]) -> list[Change]:
    """Return nothing if the parser is in another file: a fix edits one."""
    call = syntax.call_of(parser) if parser.body.file is step.body.file else None
    if call is None or parser.merged is step.merged:
        return []
    start, end = syntax.span(call.func)
    if method_of(call) == SINGLE:
        return [Change(end - len(SINGLE), end, BATCHED)]
    name = local_tf_name(syntax, step.body.file, call, f"io.{BATCHED}")
    spellings += [name] if name else []
    is_renamed = name and holder_key(call.func) == SINGLE
    return [*name.changes, Change(start, end, name.text)] if name and is_renamed else []


def _may_need_batches(file: File) -> bool:
    """Since TensorFlow 2.1, `parse_example` also takes a single record."""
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
