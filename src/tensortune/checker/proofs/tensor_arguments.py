"""The proof that a `tf.function` does the same with a tensor in place of a Python number."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from tensortune.checker.knowledge import safety
from tensortune.checker.knowledge.catalogue import find_op
from tensortune.checker.knowledge.python import words
from tensortune.checker.proofs.events import Effect, Event, Visit
from tensortune.checker.proofs.execution import (
    Execution,
    during,
    require,
)
from tensortune.checker.proofs.libraries.python import FUNCTION
from tensortune.checker.proofs.libraries.tf_function import WRAPPED
from tensortune.checker.proofs.traces import require_one_trace
from tensortune.checker.proofs.values import (
    INT32_BITS,
    INT64_BITS,
    Kind,
    Library,
    Object,
    Value,
    bits_of,
    closure,
    held_by,
    is_kind,
    is_scalar,
    join,
    objects,
)

EXACT_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
"""With a tensor, these convert a Python number to its dtype. Division by one is rewritten."""
MOST_BITS = {"int32": INT32_BITS, "int64": INT64_BITS, "float32": INT64_BITS, "float64": INT64_BITS}
SMOOTH_OPERATORS = words("+ - * @ neg")
SMOOTH_OPS = words(
    "add subtract multiply matmul minimum negative abs square sqrt exp tanh sigmoid nn.relu where"
)
"""What may take a result of the tensor. Beside a constant, other ops are rewritten, as `pow` is to
`sqrt` and `log` to `log1p`. Or, like `floor`, they make a whole step of a change in rounding."""
REDUCTIONS = words("reduce_sum reduce_mean reduce_max reduce_min nn.softmax")


def prove_passing_tensors(
    run: Execution, call: ast.Call, dtypes: dict[ast.expr, str | None]
) -> None:
    """A compiled function does the same if these arguments are constants of these dtypes."""
    run.require_closed()
    require(not run.has(Effect.GRAPH_MODE))
    require(not any(isinstance(given, ast.Starred) for given in call.args))
    checked: dict[Object, set[str]] = defaultdict(set)
    for site in run.visits(call):
        is_recorded = any(is_kind(region.manager, Kind.TAPE) for region in site.path)
        require(not is_recorded, "each op that the tensor reaches has a gradient")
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
        require_one_trace(run, compiled, frozenset(names if is_only_site else ()))


def _prove_argument(
    run: Execution, site: Visit, event: Event, argument: ast.expr, dtype: str | None
) -> str:
    """Return the name of its parameter."""
    function, name = _parameter(event, argument)
    value = run.visits(argument, site)[0].value
    claim = f"every use of `{name}` takes a tensor of this dtype"
    require(_fits(value, dtype), claim)
    results: list[Object] = []
    for use in ast.walk(function):
        for read in ast.iter_child_nodes(use):
            if name in (getattr(read, "id", None), getattr(read, "name", None)):
                require(isinstance(read, ast.Name) and isinstance(read.ctx, ast.Load), claim)
                for each in run.visits(use, site):
                    is_alike = _is_cast_alike(run, use, read, each, dtype)
                    is_alike = is_alike or _is_operand(
                        run, use, read, each, dtype or _default(value)
                    )
                    require(is_alike, claim, use)
                    results += objects(each.value)
    _require_same_graph(run, event, results, claim)
    return name


def _fits(value: Value, dtype: str | None) -> bool:
    """Whether `tf.constant` takes all the numbers that a value may be."""
    types = (int,) if dtype and "int" in dtype else (int, float)
    ints_fit = bits_of(value) <= MOST_BITS.get(dtype or "int64", 0)
    floats_fit = dtype == "float64" or bits_of(value, float) <= INT64_BITS
    return is_scalar(value, *types) and ints_fit and floats_fit


def _default(value: Value) -> str | None:
    """Return the dtype that `tf.constant` always chooses."""
    if is_scalar(value, float):
        return "float32"
    return "int32" if is_scalar(value, int) and bits_of(value) <= INT32_BITS else None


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


def _is_operand(
    run: Execution, use: ast.AST, read: ast.AST, visit: Visit, dtype: str | None
) -> bool:
    """Whether an operator converts the number to this dtype, which its other operand has."""
    match use:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            partner = run.visits(right if left is read else left, visit)[0].value
            is_typed = is_kind(partner, Kind.TENSOR, Kind.VARIABLE) and dtype is not None
            has_dtype = all(each.dtype == dtype for each in objects(partner))
            return isinstance(op, EXACT_OPERATORS) and is_typed and has_dtype
    return False


def _is_cast_alike(
    run: Execution, use: ast.AST, read: ast.AST, visit: Visit, dtype: str | None
) -> bool:
    """`tf.cast` first converts a number as `tf.constant` does without a dtype."""
    if not isinstance(use, ast.Call) or use.args[:1] != [read]:
        return False
    callees = run.visits(use.func, visit)[0].value
    ops = [find_op(each.name) if type(each) is Library else None for each in callees]
    if [op and op.name for op in ops] != ["cast"] or not is_kind(visit.value, Kind.TENSOR):
        return False
    targets = {made.dtype for made in objects(visit.value)}
    return dtype is None or "int" in dtype or targets == {dtype} == {"float32"}


def _require_same_graph(run: Execution, call: Event, results: list[Object], claim: str) -> None:
    """Constants decide static shapes and some rewrites, and these results no longer rest on one."""

    def next_results(used: Object) -> Iterable[Object]:
        for event in during(run.uses(used), call.inner):
            require(_ignores_constants(event, used), claim, event.node)
            yield from objects(event.result)

    closure(results, next_results)


def _ignores_constants(event: Event, used: Object) -> bool:
    """Division by a constant is rewritten, and an int may be the axis of a reduction."""
    if event.call is None or event.effect is Effect.STATE:
        return event.effect is not Effect.SHAPE
    op, (_, *later) = find_op(event.name), event.call.values()
    is_first_only = bool(event.call.args) and used not in held_by(join(*later))
    if op is None:
        return event.call.word in SMOOTH_OPERATORS or (event.call.word == "/" and is_first_only)
    if op.name == "cast":
        return all("float" in (each.dtype or "") for each in objects(event.result))
    return safety.is_among(op, SMOOTH_OPS) or (safety.is_among(op, REDUCTIONS) and is_first_only)
