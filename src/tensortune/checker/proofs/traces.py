"""Proofs that one trace of a `tf.function` can stand for many."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable

from tensortune.checker.proofs.events import PURE, Block, Effect, Event, Visit
from tensortune.checker.proofs.execution import Execution, earliest_time, memoized_proof, require
from tensortune.checker.proofs.libraries.keras import BUILT
from tensortune.checker.proofs.machine import length_of
from tensortune.checker.proofs.names import require_bound_first, require_set_before
from tensortune.checker.proofs.values import (
    CONTAINERS,
    VARIES,
    Kind,
    Object,
    Scalar,
    Value,
    held_by,
    join,
    objects,
)
from tensortune.core.graphs import breadth_first

IN_THE_GRAPH = (*PURE, Effect.SHAPE, Effect.STATE, Effect.TAPE, Effect.INSPECT, Effect.TRACE)
"""What a trace does on each run, or has no need to do again. A file may be read only once."""
DESCRIPTIONS = (Kind.FUNCTION, Kind.PARTIAL, Kind.COMPILED, Kind.SPEC, *CONTAINERS)
"""All that the creation of a `tf.function` may make. None of it has state of its own."""
NAMING = (ast.Name, ast.Attribute, ast.Constant, ast.Lambda)


def _require_reusable(run: Execution, call: Event, times: range) -> None:
    """Require that tracing has no effect in Python, and builds one graph at any of these times."""
    for region in call.path:
        require(region.block not in (Block.TRACE, Block.CALLBACK), at=region.node)
    run.require_effects(call.inner, IN_THE_GRAPH)
    require(all(made.kind is not Kind.DATASET for made in run.made_in(call.inner)))
    for event in run.events(call.inner, Effect.STATE):
        layers = [each for each in event.operands if each.kind is Kind.LAYER]
        claim = "its layers are built: only the first trace may make variables"
        require(all(BUILT in layer.traits for layer in layers), claim, event.node)
    run.require_own_writes(call.inner)
    run.require_same_inputs(call.inner, times, is_graph=True)


def _require_exact_keys(run: Execution, calls: Iterable[Event], but: Collection[str] = ()) -> None:
    """Require that calls which would share a trace pass arguments that behave alike.

    Equal arguments share a trace: 1, 1.0 and True, the two zeros, and dicts in any order. So do
    variables of one type, although a trace knows whether it also captures the one it got.
    """
    given: dict[str, Value] = defaultdict(tuple)
    for call in calls:
        for event in run.events(call.inner, Effect.WRITE):
            if event.node is call.node and event.name not in but:
                inside = [each for each in held_by(event.result) if each.kind in CONTAINERS]
                held = (value for each in inside for value in each.fields.values())
                given[event.name] = join(given[event.name], event.result, *held)
    for value in given.values():
        numbers = [a for a in value if type(a) is Scalar and a.type in (bool, int, float, complex)]
        is_exact = all(each.type in (bool, int) or each.value is not VARIES for each in numbers)
        claim = "an argument keeps its type: `1` and `1.0` share a trace"
        require(len(numbers) <= 1 and is_exact, claim)
        is_variable = any(each.kind is Kind.VARIABLE for each in objects(value))
        require(not is_variable, "no variable that it is passed is also captured")
        dicts = [each for each in objects(value) if each.kind is Kind.DICT]
        is_ordered = len(dicts) <= 1 and all(length_of((each,)) is not None for each in dicts)
        require(is_ordered, "the order of a dictionary's keys does not matter")


def _calls_of(run: Execution, compiled: Object) -> list[Event]:
    run.require_kept_in([compiled], [Effect.TRACE], "no other code needs a new trace")
    return run.uses(compiled)


def prove_creating_once(
    run: Execution,
    loop: ast.stmt,
    creation: ast.AST,
    definition: ast.AST | None,
    binding: ast.AST | None,
) -> None:
    """Prove that a `tf.function` does the same if it is made once, before its loop.

        for batch in batches:
            step = tf.function(train)

    `creation` is the call or the decorated `def`. `definition` is a `def` that moves too, and
    `binding` the statement that names the result, if it does.
    """
    run.require_closed()
    require(not run.has(Effect.GRAPH_MODE))
    for statement in filter(None, (definition, binding)):
        require_bound_first(run, statement)
    loops, compiled = run.visits(loop), dict[Object, None]()
    for whole in loops:
        run.require_plain_context(whole.path)
        for part in dict.fromkeys(filter(None, (definition, creation))):
            for site in run.visits(part, whole):
                _require_same_creation(run, part, site, whole, definition)
                made = [each for each in run.made_in(site.times) if each.kind is Kind.COMPILED]
                compiled |= dict.fromkeys(each for each in made if "decorator" not in each.traits)
    require(compiled)
    since = earliest_time(loops[0].path, loops[0].times.start)
    until = run.latest_time(loops[-1].path, loops[-1].times.stop)
    run.require_one_holder(compiled, range(since, until), binding or creation)
    for each in compiled:
        calls = _calls_of(run, each)
        _require_exact_keys(run, calls)
        for call in calls:
            around = [whole.times for whole in loops if call.time in whole.times]
            times = around[0] if around else range(since, run.latest_time(call.path, call.time))
            _require_reusable(run, call, times)


def _require_same_creation(
    run: Execution, part: ast.AST, site: Visit, whole: Visit, definition: ast.AST | None
) -> None:
    """Require that it is loop-invariant, and cannot fail where no iteration would reach it."""
    run.require_effects(site.times, [Effect.NEW, Effect.READ, Effect.WRITE])
    run.require_own_writes(site.times, but=definition)
    run.require_same_inputs(site.times, whole.times, but=definition)
    is_certain = all(region.is_certain for region in site.path[len(whole.path) :])
    own = run.made_in(site.times)
    require(all(each.kind in DESCRIPTIONS for each in own))
    if is_certain:
        return
    claim = "it can be made where the loop would not have reached it"
    require(_cannot_fail(part), claim)
    require_set_before(run, site, whole, but=getattr(definition, "name", None))
    for event in run.events(site.times, Effect.READ):
        [holder] = event.operands
        is_method = holder.kind is Kind.INSTANCE and not holder.field(event.name)
        is_safe = holder.kind is Kind.SCOPE or holder in own or is_method
        require(is_safe, claim)


def _cannot_fail(creation: ast.AST) -> bool:
    """Whether a `def`, or a call of `tf.function`, computes nothing: it names what it needs."""

    def parts(node: ast.AST) -> Iterable[ast.AST]:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            header = [*getattr(node, "decorator_list", ()), getattr(node, "returns", None)]
            return [node.args, *filter(None, header)]
        return ast.iter_child_nodes(node)

    computed = (each for each in breadth_first([creation], parts) if isinstance(each, ast.expr))
    return all(each is creation or isinstance(each, NAMING) for each in computed)


@memoized_proof
def require_one_trace(run: Execution, compiled: Object, tensors: frozenset[str]) -> None:
    """Require that any call's trace serves all later ones.

    `tensors` are the parameters that are no longer part of its cache key.
    """
    calls = _calls_of(run, compiled)
    _require_exact_keys(run, calls, but=tensors)
    since = min(earliest_time(each.path, each.inner.start) for each in calls)
    until = max(run.latest_time(each.path, each.time) for each in calls)
    for each in calls:
        _require_reusable(run, each, range(since, until))
