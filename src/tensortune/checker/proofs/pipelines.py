"""Proofs for the edits of `tf.data` pipelines."""

import ast
from collections.abc import Collection, Iterator, Sequence

from tensortune.checker.proofs.batched_maps import require_same_on_batch
from tensortune.checker.proofs.events import PURE, Block, Effect, Event, Visit, is_within
from tensortune.checker.proofs.execution import (
    Execution,
    UnprovenError,
    earliest_time,
    require,
    require_none,
)
from tensortune.checker.proofs.libraries.datasets import Trait, has_fixed_cycle
from tensortune.checker.proofs.libraries.tensor_facts import argument
from tensortune.checker.proofs.values import Kind, Object, is_kind, literal, objects

SHIFTED_SEEDS = "no result rests on the graph's seed, from which each op gets its own by position"

KEEPS_ALL = ("repeat", "prefetch")
"""The steps that leave out no element. `shuffle` holds some back, which no batch may ever take."""


def _steps(run: Execution, call: ast.Call, visit: Visit) -> list[Event]:
    """Return the events by which a call always makes a dataset of a dataset."""
    if not isinstance(call.func, ast.Attribute):
        raise UnprovenError(at=call)
    events = run.own_events(call, visit, Effect.COMPUTE)
    steps = [event for event in events if is_kind(event.result, Kind.DATASET)]
    [receiver] = run.visits(call.func.value, visit)
    require(steps and is_kind(receiver.value, Kind.DATASET), at=call.func.value)
    return steps


def _all_steps(run: Execution, call: ast.Call) -> Iterator[Event]:
    return (step for visit in run.visits(call) for step in _steps(run, call, visit))


def _downstream(run: Execution, datasets: Sequence[Object]) -> list[Object]:
    """Return the datasets and iterators that take their elements."""
    kinds = Kind.DATASET, Kind.DATA_ITERATOR
    return run.derived(datasets, lambda event: is_kind(event.result, *kinds))


def _require_read_ahead(run: Execution, visit: Visit) -> None:
    """Require that a dataset gives the same if its elements are made before they are asked for."""
    datasets = objects(visit.value)
    traits = {trait for each in datasets for trait in each.traits}
    require(Trait.STATE not in traits, "its functions keep no state, and read no variable")
    is_seeded = Trait.SEEDED_DRAWS in traits or (Trait.DRAWS in traits and run.may_have_seed)
    require(not is_seeded, "no seed is set, which would no longer fix the random draws")
    for each in datasets:
        claim = "the dataset's class may change"
        require(each.escape is None or isinstance(each.escape, ast.Module), claim, each.escape)
        for use in run.uses(each):
            require(use.effect not in (Effect.SHOW, Effect.INSPECT), claim, use.node)
    readers = [
        event
        for each in _downstream(run, datasets)
        for event in run.uses(each)
        if event.effect in (Effect.ITERATE, Effect.STATE)
    ]
    start = min((earliest_time(each.path, each.time) for each in readers), default=0)
    stop = max((run.latest_time(each.path, each.time) for each in readers), default=0)
    reading = run.whole if run.has(Effect.GRAPH_MODE) else range(start, stop)
    run.require_same_values(datasets, reading, "its arrays do not change while it is read")
    if Trait.FILES in traits:
        claim = "its files do not change while it is read"
        require(not any(Trait.STATE in each.traits for each in _downstream(run, datasets)), claim)
        require_none(run.events(reading, Effect.WRITE_FILE, Effect.UNKNOWN), claim)


def prove_reading_ahead(run: Execution, call: ast.Call) -> None:
    """Prove that a step gives the same on several threads, or if `prefetch` follows it.

    dataset = dataset.map(parse).batch(32)
    for batch in dataset: ...
    """
    require(not (run.has(Effect.GRAPH_MODE) and run.may_have_seed), SHIFTED_SEEDS)
    require(
        not (run.has(Effect.GRAPH_MODE) and run.may_show_graph), "the names of nodes may change"
    )
    for visit in run.visits(call):
        _steps(run, call, visit)
        _require_read_ahead(run, visit)
        _require_known_readers(run, visit, "no options change the order, and no error is caught")


def _require_known_readers(run: Execution, visit: Visit, claim: str) -> None:
    """Require that all that takes the elements is understood, and ends at the first error."""
    for each in _downstream(run, objects(visit.value)):
        require(not each.escape, claim, each.escape)
        for event in (*run.uses(each), *run.events(run.whole, Effect.RUN)):
            require(not event.may_be_caught, claim, event.node)


def prove_parallel(run: Execution, call: ast.Call) -> None:
    """Prove that a `map` or an `interleave` may be given `num_parallel_calls`."""
    prove_reading_ahead(run, call)
    for step in _all_steps(run, call):
        if step.call and step.call.word == "interleave":
            claim = "the order may change, as it does without a fixed `cycle_length`"
            require(has_fixed_cycle(step.call), claim)
            reads_files = all(Trait.FILES in each.traits for each in objects(step.result))
            require(reads_files, "it is faster: sources in memory get slower")


def prove_moving_maps(
    run: Execution,
    maps: Sequence[ast.Call],
    passed: Sequence[ast.Call],
    batch: ast.Call,
    parsers: Collection[ast.Call],
    lines: range,
) -> None:
    """Prove that maps give the same after a `batch`, with `parse_example` for their `parsers`.

        dataset.map(normalise).shuffle(1000).batch(32)

    `passed` are the steps between them. `lines` are those of the statements that change.
    """
    _require_unshared_steps(run, maps, [*passed, batch])
    batches = run.visits(batch)
    may_fail = False
    for call in maps:
        for visit in run.visits(call):
            require(not is_within(visit.path, Block.TRY), at=call)
            ends = [each for each in batches if each.steps.stop >= visit.steps.stop]
            require(ends)
            _require_same_later(run, call, visit, ends[0])
            later = set(_downstream(run, objects(visit.value)))
            for trace in run.own_events(call, visit, Effect.TRACE):
                may_fail |= require_same_on_batch(run, trace, parsers, later, call is maps[0])
    for visit in batches:
        _require_read_ahead(run, visit)
        if may_fail:
            claim = "no error is ignored: it would now cost a whole batch"
            _require_known_readers(run, visit, claim)
    if may_fail:
        _require_none_dropped(run, passed, batch)
    for parser in parsers:
        for visit in run.visits(parser):
            columns = run.own_events(parser, visit, Effect.COMPUTE)
            are_single = all(each.shape == () for event in columns for each in event.operands)
            is_plain = columns and are_single and not is_within(visit.path, Block.TRY)
            require(is_plain, "its other users pass one record", parser)
    for event in run.unknown_in_traces:
        nodes = (event.node, *(region.node for region in event.path if region.block is Block.TRACE))
        is_near = any(getattr(node, "end_lineno", 0) in lines for node in nodes)
        require(not is_near, "AutoGraph can still tell the lambdas on one line apart", event.node)


def _require_none_dropped(run: Execution, passed: Sequence[ast.Call], batch: ast.Call) -> None:
    """Require that each element ends up in a batch.

    An element that is dropped would no longer reach the map, nor raise its error.
    """
    claim = "the map raises no error on an element that is dropped"
    for call in passed:
        steps = _all_steps(run, call)
        require(all(step.call and step.call.word in KEEPS_ALL for step in steps), claim, call)
    for step in _all_steps(run, batch):
        drops = step.call and argument(step.call, 2, "drop_remainder")
        require(drops in (None, literal(False)), claim, batch)


def _require_unshared_steps(
    run: Execution, maps: Sequence[ast.Call], others: Sequence[ast.Call]
) -> None:
    """Require that each step takes the latest map's dataset, and that nothing else does.

    The last step is the batch.
    """
    claim = "nothing else needs the unbatched dataset mapped"
    calls = [*maps, *others]
    first, *later = sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset))
    between: dict[Object, None] = {}
    mapped: dict[Object, None] = {}
    for call in (first, *later):
        steps = list(_all_steps(run, call))
        require(call is first or all(step.operands[0] in mapped for step in steps), claim)
        made = dict.fromkeys(objects(*(step.result for step in steps)))
        mapped = made if call in maps else mapped | made
        if call is not later[-1]:
            between |= made
    for each in between:
        require(not each.escape, claim, each.escape)
        for event in run.uses(each):
            require(event.effect is Effect.COMPUTE and event.node in later, claim, event.node)


def _require_same_later(run: Execution, call: ast.Call, visit: Visit, batch: Visit) -> None:
    """Require that a map's arguments may be computed, and its function traced, after the batch."""
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    start = min(each.times.start for given in arguments for each in run.visits(given, visit))
    moved, stop = range(start, visit.times.stop), batch.times.stop
    # What is impure keeps its turn only where the batch follows in the same chain.
    is_next = batch.steps.start <= visit.steps.start
    is_overtaken = any(event.effect not in PURE for event in run.events(range(moved.stop, stop)))
    impure = [Effect.IMPURE] if is_next and not is_overtaken else []
    run.require_effects(moved, (*PURE, Effect.TRACE, Effect.INSPECT, *impure))
    run.require_own_writes(moved)
    run.require_same_inputs(moved, range(moved.stop, stop), is_graph=True)
    if run.has(Effect.GRAPH_MODE):
        meanwhile = run.events(range(moved.stop, stop), Effect.COMPUTE, Effect.UNKNOWN, Effect.DRAW)
        is_undisturbed = len(meanwhile) <= 1  # That is the batch.
        require(is_undisturbed or not run.may_have_seed, SHIFTED_SEEDS)
        require(not run.may_show_graph, "the names of nodes may change")
