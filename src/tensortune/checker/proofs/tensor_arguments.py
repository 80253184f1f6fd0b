"""The proof that a `tf.function` does the same with a tensor in place of a Python number."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from math import frexp

from tensortune.checker.frameworks.tensorflow.catalogue import find_op
from tensortune.checker.proofs.events import Call, Effect, Event, Visit, is_managed_by
from tensortune.checker.proofs.execution import Execution, during, require
from tensortune.checker.proofs.libraries.python import FUNCTION
from tensortune.checker.proofs.libraries.tensor_facts import is_among
from tensortune.checker.proofs.libraries.tf_function import PLACEHOLDER, WRAPPED
from tensortune.checker.proofs.traces import require_one_trace
from tensortune.checker.proofs.values import (
    INT32_BITS,
    INT64_BITS,
    Kind,
    Library,
    Object,
    Value,
    bits_of,
    constant,
    held_by,
    is_kind,
    is_scalar,
    join,
    objects,
)
from tensortune.checker.semantic.stdlib import words
from tensortune.core.graphs import breadth_first

EXACT_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
"""With a tensor, these convert a Python number to its dtype. Division by one is rewritten."""
MAX_BITS = {"int32": INT32_BITS, "int64": INT64_BITS, "float32": INT64_BITS, "float64": INT64_BITS}
OPAQUE_OPS = words("abs minimum nn.relu sqrt square")
"""No rewrite of arithmetic looks into them, so they may come before or after an operator."""
FINAL_OPS = words("exp matmul negative sigmoid tanh where")
FINAL_OPERATORS = words("@ neg < <= > >=")
REDUCTIONS = words("reduce_sum reduce_mean nn.softmax")
"""These three give the same for a constant, but may be removed, or merged with later arithmetic."""
TAKE_VALUES = words("assign assign_add assign_sub print")
REWRITTEN = "rounding may change: TensorFlow rewrites the arithmetic around a constant"


def prove_passing_tensors(
    run: Execution, call: ast.Call, dtypes: dict[ast.expr, str | None]
) -> None:
    """Prove that a `tf.function` does the same if these arguments are tensors of these dtypes.

    for step in range(100):
        train_step(batch, step)
    """
    run.require_closed()
    require(not run.has(Effect.GRAPH_MODE))
    require(not any(isinstance(given, ast.Starred) for given in call.args))
    checked: dict[Object, set[str]] = defaultdict(set)
    for site in run.visits(call):
        is_recorded = is_managed_by(site.path, Kind.TAPE)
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
    """Prove that each use of one argument takes a tensor. Return the name of its parameter."""
    function, name = _parameter(event, argument)
    value = run.visits(argument, site)[0].value
    claim = f"every use of `{name}` takes a tensor of this dtype"
    require(_fits(value, dtype), claim)
    operand_dtype = dtype or _default(value)
    steps: list[Event] = []
    for use in ast.walk(function):
        for read in ast.iter_child_nodes(use):
            if name in (getattr(read, "id", None), getattr(read, "name", None)):
                require(isinstance(read, ast.Name) and isinstance(read.ctx, ast.Load), claim)
                for each in run.visits(use, site):
                    is_alike = _is_cast_alike(run, use, read, each, dtype)
                    is_alike = is_alike or _is_operand(run, use, read, each, operand_dtype)
                    require(is_alike, claim, use)
                    steps += run.own_events(use, each, Effect.COMPUTE)
    _Graph(run, event).require_no_rewrite(steps, claim)
    return name


def _fits(value: Value, dtype: str | None) -> bool:
    """Whether `tf.constant` takes all the numbers that a value may be."""
    types = (int,) if dtype and "int" in dtype else (int, float)
    ints_fit = bits_of(value) <= MAX_BITS.get(dtype or "int64", 0)
    floats_fit = dtype == "float64" or bits_of(value, float) <= INT64_BITS
    return is_scalar(value, *types) and ints_fit and floats_fit


def _default(value: Value) -> str | None:
    """Return the dtype that `tf.constant` always chooses."""
    if is_scalar(value, float):
        return "float32"
    return "int32" if is_scalar(value, int) and bits_of(value) <= INT32_BITS else None


def _parameter(event: Event, argument: ast.expr) -> tuple[ast.AST, str]:
    """Return the wrapped function, and the name of the parameter that takes an argument."""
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
    """Whether a use is a cast that gives the same for a tensor.

    `tf.cast` first converts a number as `tf.constant` does without a dtype.
    """
    if not isinstance(use, ast.Call) or use.args[:1] != [read]:
        return False
    callees = run.visits(use.func, visit)[0].value
    ops = [find_op(each.name) if type(each) is Library else None for each in callees]
    if [op and op.name for op in ops] != ["cast"] or not is_kind(visit.value, Kind.TENSOR):
        return False
    targets = {made.dtype for made in objects(visit.value)}
    return dtype is None or "int" in dtype or targets == {dtype} == {"float32"}


class _Graph:
    """The ops of one trace, as TensorFlow's optimiser meets them.

    A Python number is a constant there, and so is all that is computed from constants alone. Beside
    a constant, chains of sums or products are regrouped, `exp(x) - 1` becomes `expm1`, a division
    becomes a product, and `x + 0` and `0 - x` give zeros of the other sign.
    """

    def __init__(self, run: Execution, call: Event) -> None:
        self._run, self._call = run, call
        self._makers: dict[Object, list[Event]] = defaultdict(list)
        for event in run.events(call.inner, Effect.COMPUTE, Effect.STATE, Effect.TAPE):
            for made in objects(event.result):
                self._makers[made].append(event)

    def require_no_rewrite(self, steps: list[Event], claim: str) -> None:
        """Require that the optimiser treats the number as it would a tensor.

        `steps` are the ops that take the number: its casts, and its operators.
        """

        def following(state: tuple[Object, bool]) -> Iterator[tuple[Object, bool]]:
            """The flag tells whether arithmetic may come next."""
            used, is_apart = state
            for event in during(self._run.uses(used), self._call.inner):
                if event.effect is Effect.STATE:
                    require(event.call and event.call.word in TAKE_VALUES, claim, event.node)
                    continue
                require(event.effect is Effect.COMPUTE, claim, event.node)
                is_lone = is_apart and event.call and self._is_lone(event.call, (used,))
                require(is_lone or _ignores_constants(event, used), REWRITTEN, event.node)
                yield from ((made, is_among(event, OPAQUE_OPS)) for made in objects(event.result))

        start = []
        for step in steps:
            assert step.call is not None
            is_cast = step.call.word == "cast"
            if not is_cast and step.call.word not in FINAL_OPERATORS:
                numbers = [each for each in step.call.args if is_scalar(each)]
                require(numbers and self._is_lone(step.call, numbers[0]), REWRITTEN, step.node)
            start += [(made, is_cast) for made in objects(step.result)]
        list(breadth_first(start, following))

    def _is_lone(self, operator: Call, changed: Value) -> bool:
        """Whether an operator gives the same if one operand is a constant, and if it is not."""
        if len(operator.args) != 2 or changed not in operator.args:
            return False
        left, right = operator.args
        partner = right if left == changed else left
        if operator.word == "/":
            divisor = constant(right)
            return type(divisor) in (int, float) and 1 <= divisor < 2**24 and _is_power(divisor)
        makers = (event for each in objects(partner) for event in self._makers.get(each, ()))
        if not all(is_among(event, OPAQUE_OPS) for event in makers):
            return False
        is_whole = all("int" in (each.dtype or "") for each in objects(left, right))
        if operator.word == "-" and not is_whole:
            return right == changed and self._is_never_constant(left)
        return operator.word == "*" or (operator.word in ("+", "-") and is_whole)

    def _is_never_constant(self, value: Value) -> bool:
        """Whether it is a variable or an argument. A captured tensor may become a constant."""
        return is_kind(value, Kind.VARIABLE, Kind.TENSOR) and all(
            each.kind is Kind.VARIABLE or each.node is self._call.node for each in objects(value)
        )


def _is_power(number: float) -> bool:
    """Whether it is a power of two, whose reciprocal is exact."""
    return frexp(number)[0] == 0.5


def _ignores_constants(event: Event, used: Object) -> bool:
    """Whether an op gives the same for a constant operand as for any other.

    An int may be the axis of a reduction, which decides a static shape if it is a constant.
    """
    if event.call is None:
        return event.name == PLACEHOLDER
    if event.call.word == "cast":
        return all("float" in (each.dtype or "") for each in objects(event.result))
    if is_among(event, REDUCTIONS):
        return used not in held_by(join(*list(event.call.values())[1:])) and bool(event.call.args)
    is_listed = is_among(event, OPAQUE_OPS) or is_among(event, FINAL_OPS)
    return is_listed or event.call.word in FINAL_OPERATORS
