"""Move a `map` to just after its `batch`, and switch its record parser."""

import ast
from collections.abc import Iterator
from itertools import islice

from tensortune.checker.fixes.doubts import captured_names, function_doubts
from tensortune.checker.fixes.pipelines import (
    Way,
    counted_by,
    holder_key,
    method_of,
    target_of,
    way_to_batch,
)
from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.preconditions.batching import can_batch_first
from tensortune.checker.fixes.scopes import FUNCTIONS
from tensortune.checker.fixes.spelling import spelt
from tensortune.checker.fixes.steps import moved_after
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.knowledge.python import words
from tensortune.checker.knowledge.tensorflow import DATASET_STEPS
from tensortune.checker.lower.magics import CELL_MAGIC
from tensortune.checker.model.company import module_names
from tensortune.checker.model.datasets import Onward, mapped_functions
from tensortune.checker.model.effects import Effects, effects_of
from tensortune.checker.model.flow import uses
from tensortune.checker.model.program import File, Value
from tensortune.checker.model.project import Project
from tensortune.checker.model.seeds import (
    SHIFTED_SEEDS,
    UNSEEN_SEED,
    read_ahead_doubts,
    seeds_by_position,
)
from tensortune.checker.model.swap_safety import record_parsers, swap_doubts
from tensortune.checker.model.versions import builds_graphs
from tensortune.checker.summary import Tag

SINGLE, BATCHED = "parse_single_example", "parse_example"
HARMLESS_CALLS = words("print len int min max")
HARMLESS_METHODS = DATASET_STEPS - {"apply"} | words("format info debug warning cardinality")
LEAVING = (ast.Return, ast.Break, ast.Continue, ast.Raise, ast.Yield, ast.YieldFrom, ast.Await)


def move_map(step: Value, flow: Onward, project: Project, syntax: Syntax) -> Plan | None:
    first = syntax.call_of(step)
    way = way_to_batch(syntax, first) if first else None
    if way is None or way.batch is None:
        return None
    judged = [step, *(each for route in flow.routes for each in (route.batch, *route.between))]
    values = {syntax.call_of(each): each for each in judged if each.body is step.body}
    if not {way.batch, *way.maps} <= values.keys() or _has_other_users(syntax, way, flow):
        return None
    cells = {syntax.source.cell_at(node.lineno) for node in (way.maps[0], way.batch)}
    if len(cells) > 1 and any(cell and CELL_MAGIC.match(cell.text) for cell in cells):
        return None  # It may have a scope of its own, and must keep a body.
    maps = {node: effects_of(values[node], mapped_functions(values[node])) for node in way.maps}
    if any(_rebinds(syntax, way, node, values[node], maps[node]) for node in maps):
        return None
    if not can_batch_first([values[node] for node in way.maps]):
        return None
    parsers = {parser: values[node] for node in maps for parser in record_parsers(values[node])}
    switches = [_switch(syntax, parser, step) for parser in parsers]
    if not all(switches):
        return None
    doubts = [
        *(doubt for node in maps for doubt in swap_doubts(values[node], maps[node])),
        *(doubt for node in maps for doubt in _capture_doubts(syntax, way, node, step, maps[node])),
        *_way_doubts(syntax, way, step),
        *read_ahead_doubts(values[way.batch]),
    ]
    looks = [(v.operand(0) if v.tag == Tag.CALL else v).name for v in flow.inspections]
    if set(looks) - {"len", "cardinality"} and _is_visible(syntax, way):
        doubts += ["nothing that inspects the unbatched dataset needs it mapped"]
    is_shared = not all(_is_only_user(*pair) for pair in parsers.items())
    if is_shared and _may_need_batches(project, step.body.file):
        doubts.append("the parser's other users run on TensorFlow 2.1 or later, or pass batches")
    inner = list(dict.fromkeys(change for switch in switches for change in switch))
    what = "the maps" if way.maps[1:] else "the map"
    message = f"Move {what} to just after `batch`" + f", and parse with `{BATCHED}`" * bool(parsers)
    plan = Plan(moved_after(syntax, way.maps, way.batch, inner), message, next(iter(doubts), None))
    if not doubts and (shared := next(_doubts_if_shared(syntax, way, values[way.batch]), None)):
        return plan._replace(doubt_if_shared=shared, modules=module_names(step.body.file))
    return plan


def _doubts_if_shared(syntax: Syntax, way: Way, batch: Value) -> Iterator[str]:
    scopes = syntax.scopes
    for key, holder in way.holders.items() if _is_visible(syntax, way) else ():
        if key in scopes.declared or not isinstance(scopes.of(holder), FUNCTIONS):
            yield f"no other file needs `{key}` mapped"
    if any(read_ahead_doubts(batch, assume_seed=True)):
        yield UNSEEN_SEED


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


def _kept_holders(syntax: Syntax, way: Way) -> list[ast.expr]:
    """Return what still holds the unbatched dataset after the batch."""
    assert way.batch is not None
    statement = syntax.statement_of(way.batch)
    target = target_of(statement, getattr(statement, "value", statement))
    return [
        holder for key, holder in way.holders.items() if not target or key != holder_key(target)
    ]


def _has_other_users(syntax: Syntax, way: Way, flow: Onward) -> bool:
    kept = _kept_holders(syntax, way)
    if any(isinstance(holder, ast.Attribute) for holder in kept):
        return True
    assert way.batch is not None
    start, end = syntax.end(way.maps[0]), syntax.end(way.batch)
    if any(_is_read(syntax, way, holder, start, end) for holder in way.holders.values()):
        return True
    batches = {route.batch.merged for route in flow.routes}
    return _is_visible(syntax, way) and bool(flow.other_uses or len(batches) > 1)


def _is_read(syntax: Syntax, way: Way, holder: ast.expr, start: int, end: int) -> bool:
    """Whether something in a span reads a holder, other than to batch or count it."""
    reads = syntax.scopes.reads(holder.id, holder) if isinstance(holder, ast.Name) else []
    return any(
        read not in way.reads and read not in map(counted_by, islice(syntax.ancestors(read), 2))
        for read in syntax.scopes.between(reads, start, end)
    )


def _is_visible(syntax: Syntax, way: Way) -> bool:
    """Whether other code can get at the dataset before it is batched."""
    is_exposed = _kept_holders(syntax, way) or any(map(_is_active, way.bystanders))
    return bool(way.holders and is_exposed)


def _rebinds(syntax: Syntax, way: Way, node: ast.Call, step: Value, effects: Effects) -> bool:
    """Whether a name that the map uses is bound again before the place that it moves to."""
    assert way.batch is not None
    given = [*node.args, *(keyword.value for keyword in node.keywords)]
    names = [(read.id, read) for part in given for read in syntax.scopes.outer_reads(part)]
    start, end = syntax.end(node), syntax.end(way.batch)
    return any(
        name in way.holders or syntax.scopes.is_bound_between(name, at, start, end)
        for name, at in (*names, *captured_names(syntax, step.body.file, effects))
    )


def _capture_doubts(
    syntax: Syntax, way: Way, node: ast.Call, step: Value, effects: Effects
) -> Iterator[str]:
    function = node.args[0] if node.args else node
    is_plain = isinstance(function, ast.Name | ast.Lambda) and not any(
        name.id in syntax.scopes.declared for name in syntax.scopes.outer_reads(function)
    )
    if (effects.changeable or not is_plain) and any(map(_is_active, way.bystanders)):
        name = effects.changeable or holder_key(function) or "the function"
        yield f"`{name}` is still the same after `batch`"
    yield from function_doubts(syntax, node, step.body.file, effects)


def _way_doubts(syntax: Syntax, way: Way, step: Value) -> Iterator[str]:
    assert way.batch is not None
    start, end = syntax.end(way.maps[0]), syntax.end(way.batch)
    kept, is_visible = _kept_holders(syntax, way), _is_visible(syntax, way)
    is_tried = any(isinstance(up, ast.Try) for up in syntax.ancestors(way.maps[0]))
    for key, holder in way.holders.items():
        if is_tried:
            yield f"no handler goes on with `{key}`, which an error would leave unmapped"
        if isinstance(holder, ast.Name) and (
            (holder in kept and _is_read_later(syntax, way, holder))
            or (is_visible and syntax.scopes.is_captured(key, holder))
        ):
            yield f"the other uses of `{key}` do not need it mapped"
        magics = [m for m in syntax.magics if holder in kept or start < m.start < end]
        if any(magic.may_read(key.partition(".")[0]) for magic in magics):
            yield f"the magic that uses `{key}` does not need it mapped"
    draws = any(method_of(call) == "shuffle" for call in way.passed)
    if seeds_by_position(step.body.file) and (draws or any(map(_is_active, way.bystanders))):
        yield SHIFTED_SEEDS


def _is_read_later(syntax: Syntax, way: Way, holder: ast.Name) -> bool:
    """Whether it is read before the batch's block sets it anew, perhaps on a loop's next pass."""
    assert way.batch is not None
    block, _ = syntax.place(syntax.statement_of(way.batch))
    bindings = syntax.scopes.bindings(holder.id, holder)
    loops = [up for up in syntax.ancestors(holder) if isinstance(up, ast.For | ast.While)]
    for start in (syntax.end(way.batch), *map(syntax.start, loops[-1:])):
        later = syntax.scopes.between(bindings, start, syntax.end(block[-1]))
        resets = (
            syntax.end(statement)
            for statement in map(syntax.parents.__getitem__, later)
            if isinstance(statement, ast.Assign) and syntax.place(statement)[0] is block
        )
        if _is_read(syntax, way, holder, start, next(resets, len(syntax.text))):
            return True
    return False


def _switch(syntax: Syntax, parser: Value, step: Value) -> list[Change]:
    """Return nothing if the parser is in another file: a fix edits one."""
    call = syntax.call_of(parser) if parser.body.file is step.body.file else None
    if call is None or parser.merged is step.merged:
        return []
    start, end = syntax.span(call.func)
    if method_of(call) == SINGLE:
        return [Change(end - len(SINGLE), end, BATCHED)]
    name = spelt(syntax, step.body.file, call, f"io.{BATCHED}")
    is_renamed = name and holder_key(call.func) == SINGLE
    return [*name.changes, Change(start, end, name.text)] if name and is_renamed else []


def _may_need_batches(project: Project, file: File) -> bool:
    """Since TensorFlow 2.1, `parse_example` also takes a single record."""
    release = project.release(file)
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
