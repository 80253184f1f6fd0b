"""Proofs that one trace of a `tf.function` can stand for many."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable

from tensortune.checker.knowledge.batching import OnBatch, on_batch
from tensortune.checker.knowledge.catalogue import find_op
from tensortune.checker.proofs.events import Block, Effect, Event, Visit
from tensortune.checker.proofs.execution import (
    PURE,
    Execution,
    first_time,
    proven_once,
    require,
)
from tensortune.checker.proofs.libraries.keras import BUILT
from tensortune.checker.proofs.libraries.python import FUNCTION
from tensortune.checker.proofs.libraries.tensorflow import WRAPPED
from tensortune.checker.proofs.machine import length_of
from tensortune.checker.proofs.names import require_bound_first, require_set_before
from tensortune.checker.proofs.values import (
    CONTAINERS,
    INT32_BITS,
    INT64_BITS,
    VARIES,
    Kind,
    Object,
    Scalar,
    Value,
    bits_of,
    closure,
    held_by,
    is_kind,
    is_scalar,
    join,
    objects,
    only,
)

IN_THE_GRAPH = (*(*PURE, Effect.SHAPE, Effect.STATE, Effect.TAPE, Effect.INSPECT, Effect.TRACE),)
"""What a trace does on each run, or has no need to do again. A file may be read only once."""
EXACT_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
"""With a tensor, these convert a Python number to its dtype. Division by one is rewritten."""
DESCRIPTIONS = (Kind.FUNCTION, Kind.PARTIAL, Kind.COMPILED, Kind.SPEC, *CONTAINERS)
"""All that the creation of a `tf.function` may make. None of it has state of its own."""
MOST_BITS = {"int32": INT32_BITS, "int64": INT64_BITS, "float32": INT64_BITS, "float64": INT64_BITS}
SHAPED_BY_SHAPES = (OnBatch.SAME, OnBatch.BROADCASTS)


def _require_reusable(run: Execution, call: Event, times: range) -> None:
    """Tracing has no effect in Python, and would build the same graph at any of these times."""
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
    """Equal arguments share a trace: 1, 1.0 and True, the two zeros, and dicts in any order."""
    given: dict[str, Value] = defaultdict(tuple)
    for call in calls:
        for event in run.events(call.inner, Effect.WRITE):
            if event.node is call.node and event.name not in but:
                inside = [each for each in held_by(event.result) if each.kind in CONTAINERS]
                held = (value for each in inside for value in each.fields.values())
                given[event.name] = join(given[event.name], event.result, *held)
    for value in given.values():
        numbers = [a for a in value if type(a) is Scalar and a.type in (bool, int, float, complex)]
        is_exact = all(
            number.type in (bool, int) or number.value is not VARIES for number in numbers
        )
        claim = "an argument keeps its type: `1` and `1.0` share a trace"
        require(len(numbers) <= 1 and is_exact, claim)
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
    """A `tf.function` does the same if it is made once, before its loop.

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
                _require_same_creation(run, site, whole, definition)
                made = [each for each in run.made_in(site.times) if each.kind is Kind.COMPILED]
                compiled |= dict.fromkeys(each for each in made if "decorator" not in each.traits)
    require(compiled)
    since = first_time(loops[0].path, loops[0].times.start)
    run.require_one_holder(
        compiled,
        range(since, run.last_time(loops[-1].path, loops[-1].times.stop)),
        binding or creation,
    )
    for each in compiled:
        calls = _calls_of(run, each)
        _require_exact_keys(run, calls)
        for call in calls:
            around = [whole.times for whole in loops if call.time in whole.times]
            _require_reusable(
                run,
                call,
                around[0] if around else range(since, run.last_time(call.path, call.time)),
            )


def _require_same_creation(
    run: Execution, site: Visit, whole: Visit, definition: ast.AST | None
) -> None:
    """It is the same in each pass, and cannot fail where no pass would have reached it."""
    run.require_effects(site.times, [Effect.NEW, Effect.READ, Effect.WRITE])
    run.require_own_writes(site.times, but=definition)
    run.require_same_inputs(site.times, whole.times, but=definition)
    is_certain = all(region.is_certain for region in site.path[len(whole.path) :])
    own = run.made_in(site.times)
    require(all(each.kind in DESCRIPTIONS for each in own))
    if not is_certain:
        require_set_before(run, site, whole, but=getattr(definition, "name", None))
    for event in () if is_certain else run.events(site.times, Effect.READ):
        [holder] = event.operands
        is_method = holder.kind is Kind.INSTANCE and not holder.field(event.name)
        is_safe = holder.kind is Kind.SCOPE or holder in own or is_method
        require(is_safe, "it can be made where the loop would not have reached it")


def prove_passing_tensors(
    run: Execution, call: ast.Call, dtypes: dict[ast.expr, str | None]
) -> None:
    """A compiled function does the same if these arguments are constants of these dtypes."""
    run.require_closed()
    require(not run.has(Effect.GRAPH_MODE))
    require(not any(isinstance(given, ast.Starred) for given in call.args))
    checked: dict[Object, set[str]] = defaultdict(set)
    for site in run.visits(call):
        [callee] = run.visits(call.func, site)
        targets = [
            a.field(FUNCTION) if is_kind((a,), Kind.PARTIAL) else (a,)
            for a in objects(callee.value)
        ]
        require(len(targets) == len(callee.value) and is_kind(join(*targets), Kind.COMPILED))
        events = run.own_events(call, site, Effect.TRACE)
        require(events)
        for event in events:
            [compiled] = event.operands
            require(not compiled.traits, "the function's options suit a tensor")
            for argument, dtype in dtypes.items():
                checked[compiled].add(_prove_argument(run, site, event, argument, dtype))
    for compiled, names in checked.items():
        is_only_site = all(each.node is call for each in run.uses(compiled))
        _require_one_trace(run, compiled, frozenset(names if is_only_site else ()))


@proven_once
def _require_one_trace(run: Execution, compiled: Object, tensors: frozenset[str]) -> None:
    """Any call's trace serves all later ones. `tensors` are parameters that no longer key it."""
    calls = _calls_of(run, compiled)
    _require_exact_keys(run, calls, but=tensors)
    since = min(first_time(each.path, each.inner.start) for each in calls)
    until = max(run.last_time(each.path, each.time) for each in calls)
    for each in calls:
        _require_reusable(run, each, range(since, until))


def _prove_argument(
    run: Execution, site: Visit, event: Event, argument: ast.expr, dtype: str | None
) -> str:
    """Return the name of its parameter."""
    function, name = _parameter(event, argument)
    [visit] = run.visits(argument, site)
    value, claim = visit.value, f"every use of `{name}` takes a tensor of this dtype"
    fits = bits_of(value) <= MOST_BITS.get(dtype or "int64", 0)
    fits &= dtype == "float64" or bits_of(value, float) <= INT64_BITS  # `tf.constant` would raise.
    is_number = (
        is_scalar(value, int, float)
        and fits
        and ("int" not in (dtype or "") or is_scalar(value, int))
    )
    parents = {
        child: parent for parent in ast.walk(function) for child in ast.iter_child_nodes(parent)
    }
    named = [n for n in parents if name in (getattr(n, "id", None), getattr(n, "name", None))]
    require(is_number, claim)
    natural = dtype or ("float32" if is_scalar(value, float) else None)
    natural = natural or (
        "int32" if is_scalar(value, int) and bits_of(value) <= INT32_BITS else None
    )
    results: list[Object] = []
    for read in named:
        use = parents[read]
        require(isinstance(read, ast.Name) and isinstance(read.ctx, ast.Load), claim)
        for each in run.visits(use, site):
            require(_converts_alike(run, use, read, each, value, natural, dtype), claim, use)
            results += objects(each.value)
    _require_same_shapes(run, event, results, claim)
    return name


def _parameter(event: Event, argument: ast.expr) -> tuple[ast.AST, str]:
    call, wrapped = event.node, event.operands[0].field(WRAPPED)
    assert isinstance(call, ast.Call) and event.call is not None
    require(len(wrapped) == 1 and is_kind(wrapped, Kind.FUNCTION))
    function = objects(wrapped)[0].node
    assert isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    signature = function.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    written = positional[len(event.call.args) - 1 - len(call.args) :]
    names: dict[ast.expr, str | None] = dict(zip(call.args, written, strict=False))
    by_name = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
    names |= {each.value: each.arg for each in call.keywords if each.arg in by_name}
    name = names.get(argument)
    require(name, "the function takes a tensor there, of this dtype")
    return function, name or ""


def _converts_alike(
    run: Execution,
    use: ast.AST,
    read: ast.AST,
    visit: Visit,
    value: Value,
    natural: str | None,
    dtype: str | None,
) -> bool:
    """Whether a use makes of the Python number the tensor that it will now be given."""
    match use:
        case (
            ast.BinOp(left=left, op=op, right=right)
            | ast.Compare(left=left, ops=[op], comparators=[right])
        ):
            partner = run.visits(right if left is read else left, visit)[0].value
            is_exact = isinstance(op, EXACT_OPERATORS)
            is_tensor = is_kind(partner, Kind.TENSOR, Kind.VARIABLE)
            return (
                is_exact
                and is_tensor
                and natural is not None
                and only(p.dtype for p in objects(partner)) == natural
            )
        case ast.Call(args=[first, *_]) if first is read:
            ops = [find_op(event.name) for event in run.own_events(use, visit, Effect.COMPUTE)]
            is_cast = len(run.visits(use.func, visit)[0].value) == 1 and [
                op and op.name for op in ops
            ] == ["cast"]
            target = only(made.dtype for made in objects(visit.value))
            is_default = dtype is None or (dtype == "float32" and target == dtype)
            return is_cast and (is_default or (is_scalar(value, int) and "int" in (dtype or "")))
    return False


def _require_same_shapes(run: Execution, call: Event, results: list[Object], claim: str) -> None:
    """Static shapes are inferred from constants, which these results no longer are."""

    def next_results(used: Object) -> Iterable[Object]:
        for event in (each for each in run.uses(used) if each.time in call.inner):
            op = find_op(event.name)
            known = op and on_batch(op)
            is_reduction = op and ("reduce_" in op.name or op.name in ("matmul", "nn.softmax"))
            is_plain = (known and known.effect in SHAPED_BY_SHAPES) or (
                is_reduction and "float" in (used.dtype or "")
            )
            is_method = op is None and not event.name.endswith("__getitem__")
            require(
                event.effect is not Effect.SHAPE
                and (is_plain or is_method or event.effect is Effect.STATE),
                claim,
                event.node,
            )
            yield from objects(event.result)

    closure(results, next_results)
