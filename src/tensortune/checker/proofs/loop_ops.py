"""Proofs for the fixes that move TensorFlow's ops out of loops."""

import ast

from tensortune.checker.frameworks.tensorflow.catalogue import find_op
from tensortune.checker.proofs.events import PURE, Block, Effect, Visit, is_managed_by
from tensortune.checker.proofs.execution import Execution, require, require_none, views_of
from tensortune.checker.proofs.names import require_bound_first, require_private, require_set_before
from tensortune.checker.proofs.values import Kind, constant, is_kind, objects

RUNS_ANEW = ("assign", "assign_add", "assign_sub", "get_next")
"""Stateful ops that do their work on each run, however long ago they were built."""
READS_VALUES = (Effect.COMPUTE, Effect.SHAPE, Effect.SHOW, Effect.STATE, Effect.RUN)
UNREACHED = "it can be computed where the loop would not have reached it"
TOLD_APART = "nothing tells its results apart, as a gradient or a feed would"


def prove_hoisting(
    run: Execution, loop: ast.stmt, moved: ast.expr, binding: ast.stmt | None
) -> None:
    """Prove that an expression gives the same if it is computed once, before its loop.

        for step in range(100):
            session.run(tf.reduce_mean(loss))

    `binding` is its assignment, if that moves too.
    """
    if binding:
        require_bound_first(run, binding)
    run.require_closed()
    if run.has(Effect.GRAPH_MODE):
        _require_free_node_order(run)
        _require_no_file_in_graph(run)
    for whole in run.visits(loop):
        run.require_plain_context(whole.path)
        _require_no_tape(run, whole)
        require(not run.may_happen(Effect.GRAPH_MODE, whole.times))
        before = range(whole.times.start, run.visits(moved, whole)[0].times.start)
        require_none(run.events(before, Effect.UNKNOWN, Effect.MAY_RAISE), UNREACHED)
        is_graph = _surely_builds_graph(run, whole)
        for site in run.visits(moved, whole):
            between = site.path[len(whole.path) :]
            is_reached = all(region.block is Block.LOOP and region.is_certain for region in between)
            require(is_reached, UNREACHED)
            _require_same_each_time(run, site, whole, is_graph)
            results = views_of(objects(site.value))
            made = [new for new in results if new.kind is not Kind.VARIABLE or new.node is moved]
            run.require_kept_in(made, READS_VALUES, TOLD_APART)
            if run.events(site.times, Effect.STATE):  # Two such ops in one run both take effect.
                run.require_kept_in(objects(site.value), [Effect.RUN], TOLD_APART)
            if run.has(Effect.GRAPH_MODE):  # A run that fetches a node twice gives one array twice.
                run.require_one_holder(made, whole.times, binding or moved)


def _require_no_tape(run: Execution, loop: Visit) -> None:
    is_recorded = is_managed_by(loop.path, Kind.TAPE) or run.may_happen(Effect.TAPE, loop.times)
    require(not is_recorded, "no gradient is taken through it")


def _require_same_each_time(run: Execution, site: Visit, whole: Visit, is_graph: bool) -> None:
    """Require that an expression is loop-invariant, and gives a tensor."""
    run.require_effects(site.times, (*PURE, Effect.STATE, Effect.ITERATE) if is_graph else PURE)
    for event in run.events(site.times, Effect.STATE):
        require(event.word in RUNS_ANEW, at=event.node)
    run.require_own_writes(site.times)
    run.require_same_inputs(site.times, whole.times, is_graph=is_graph)
    kinds = (Kind.TENSOR, Kind.COMPOSITE, *([Kind.VARIABLE] if is_graph else []))
    require(is_kind(site.value, *kinds))


def _require_free_node_order(run: Execution) -> None:
    """Require that the graph's nodes may be reordered.

    A node's place in its graph decides its name, and with a global seed, its draws.
    """
    require(not run.may_have_seed, "no result rests on the graph's seed, which goes by position")
    require(not run.may_show_graph, "the names of the graph's nodes may change")
    require_none(run.events(run.whole, Effect.UNKNOWN))


def _require_no_file_in_graph(run: Execution) -> None:
    """Require that the graph reads no file.

    A session may fold a file into a constant, anew for each new set of fetches.
    """
    for event in run.events(run.whole, Effect.READ_FILE):
        is_fetched = event.result and not event.is_within(Block.TRACE)
        require(not is_fetched, "no file that the graph reads changes", event.node)


def _surely_builds_graph(run: Execution, loop: Visit) -> bool:
    if is_managed_by(loop.path, Kind.SESSION):
        return True
    earlier = run.events(range(loop.times.start), Effect.GRAPH_MODE)
    return any(
        event.name and all(region.is_certain or region in loop.path for region in event.path)
        for event in earlier
    )


def prove_collecting(
    run: Execution,
    loop: ast.stmt,
    statement: ast.stmt,
    call: ast.Call,
    listed: ast.List | ast.Tuple,
) -> None:
    """Prove that joining all parts after the loop gives what joining each in turn gave.

    for batch in batches:
        result = tf.concat([result, batch], 0)
    """
    run.require_closed()
    require(not run.has(Effect.GRAPH_MODE), "the graph may have other nodes")
    unchanged = "no part is changed in place before they are joined, and their dtypes agree"
    for whole in run.visits(loop):
        run.require_plain_context(whole.path)
        _require_no_tape(run, whole)
        _require_no_exit(run, loop, whole)
        for site in run.visits(call, whole):
            run.require_plain_context(site.path)
            joins = [find_op(event.name) for event in run.own_events(call, site, Effect.COMPUTE)]
            require(joins and all(op and op.name == "concat" for op in joins), unchanged)
            require(len(run.visits(call.func, site)[0].value) == 1)
            for part in (visit.value for each in listed.elts for visit in run.visits(each, site)):
                require(is_kind(part, Kind.TENSOR), unchanged)
                run.require_same_values(objects(part), whole.times, unchanged)
            _require_same_without_iterations(run, call, listed, site, whole)
            [read] = run.events(run.visits(listed.elts[0], site)[0].times, Effect.READ)
            require_private(run, read, whole, (statement, listed.elts[0]))


def _require_no_exit(run: Execution, loop: ast.stmt, whole: Visit) -> None:
    """Require that the code after the loop is reached.

    A `return` skips the join, with any error that it raises. Unknown code may exit.
    """
    claim = "nothing needs the joined parts if the loop does not end"
    for node in ast.walk(loop):
        require(not isinstance(node, ast.Return), claim, node)
    require_none(run.events(whole.times, Effect.UNKNOWN), claim)


def _require_same_without_iterations(
    run: Execution, call: ast.Call, listed: ast.List | ast.Tuple, site: Visit, loop: Visit
) -> None:
    """Require the same result for a loop that makes no iteration.

    The call now also runs where no part was added, on the first value alone.
    """
    [start] = run.visits(listed.elts[0], site)
    require_set_before(run, start, loop)
    run.require_kept_in(objects(start.value), READS_VALUES, TOLD_APART)
    for setting in (call.func, *call.args, *(keyword.value for keyword in call.keywords)):
        if setting is not listed:
            [visit] = run.visits(setting, site)
            run.require_effects(visit.times, [Effect.READ])
            require(all(e.operands[0].kind is Kind.SCOPE for e in run.events(visit.times)))
            require_set_before(run, visit, loop)
            is_fixed = setting is call.func or type(constant(visit.value)) is int
            require(is_fixed, "the axis is the same in each pass")
