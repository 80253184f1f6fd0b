"""A loop calls a `tf.function` with a Python value or object that changes.

## Why it is slow

A Python value is built into the trace, so each new value costs a new trace, and the old ones stay
in memory. Tensors of one shape and dtype share a trace, and so do NumPy values.
`reduce_retracing=True` does not help, and it makes no difference whether the function reads the
argument. A function or plain object is told apart by its identity, and a list by its length.

Measured: 50 training steps ran 24 times as fast with a tensor for the step counter, and 27 times
with one lambda in place of a new one each.

## Slow

```python
@tf.function
def train_step(batch, step): ...

for step, batch in enumerate(batches):
    train_step(batch, step)
```

## Fast

```python
@tf.function
def train_step(batch, step): ...

for step, batch in enumerate(batches):
    train_step(batch, tf.constant(step, tf.int64))
```

Give the dtype that the function needs: a summary's step is `tf.int64`, and a factor has the dtype
of what it scales. A value that indexes a list or selects code in Python cannot become a tensor.

## Levels

Only values that are shown to be Python's own count, also inside a list, tuple or dict.

- **Warning:** the argument takes many values, and the same `tf.function` receives them.
- **Warning:** it is a function, partial or plain object that each pass makes anew for its call, or
  a list that each pass adds to. So is `model.loss`, written in the loop: each read binds anew.
- **Note:** the number of values is unknown, as with a length or a rate that changes now and then.
- **Note:** the loop is itself traced, so the cost is paid once.
- **Note:** only on some paths is the function compiled, is the value Python's, or is there no
  signature.
- **Dismissed:** an `input_signature` turns the value into a tensor.
- **Dismissed:** it takes under five values: a boolean, a small remainder, a short list.
- **Dismissed:** the file turns on `run_functions_eagerly`.

## Fix

The argument is wrapped in `tf.constant`, with the dtype that its uses show.

- **Safe:** the number is only cast, compared, multiplied, subtracted from an argument or a
  variable, or added to ints, and no other arithmetic adjoins that. Also, one trace can stand for
  all: tracing has no effect in Python, draws nothing, captures nothing that changes, and is passed
  no variable.
- **Unsafe:** the dtype is a guess; the value is tested, passed on, or computed with in Python; or
  gradients are taken through it. So it is in longer arithmetic, such as `exp(x) - n` or `x * n +
  y`: TensorFlow rewrites that around a constant, which changes its rounding.
- **None:** some use is not shown to take a tensor of that dtype, such as an index into a list.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow.tf_api import COMPILER_WORDS
from tensortune.checker.frameworks.tensorflow.tf_function import (
    compiled_calls,
    creations,
    has_signature,
)
from tensortune.checker.frameworks.tensorflow.trace_cache import has_identity, novelty
from tensortune.checker.frameworks.tensorflow.trace_context import (
    becomes_graph_loop,
    is_compiled,
    is_traced,
    runs_functions_eagerly,
)
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.cardinality import MANY, Count, count_values, varying_scalars
from tensortune.checker.loops.invariance import Pass, pass_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.loops.rare_guards import is_cached, is_singled_out
from tensortune.checker.rules.api import (
    Link,
    Occurrence,
    Rule,
    Site,
    Verdict,
    chain,
    dismissed,
    judged_apart,
    mentioning,
    note,
    outside_tests,
    until_warning,
    warning,
)
from tensortune.checker.rules.tensorflow.varying_python_argument.fix import pass_tensors
from tensortune.checker.semantic.calls import Target, running
from tensortune.checker.semantic.constant_ints import FEW
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import Function, Holds, Partial, is_a, made
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.project import Project


class Varying(NamedTuple):
    description: str
    scalar: Value
    values: Count
    is_scalar: bool = True

    @property
    def is_many(self) -> bool:
        return self.values is None or self.values >= FEW


def find(project: Project, body: Body) -> Iterator[Occurrence]:
    for creation in creations(body):
        for call in compiled_calls(creation):
            yield from judged_apart(Site.of(call), until_warning(at_call(call)))


def may_vary(given: Value) -> bool:
    return given.tag != Tag.CONST and (
        has_identity(given) or bool(is_a(given, SCALARS | CONTAINERS))
    )


def at_call(call: Value) -> Iterator[Occurrence]:
    given = [value for target in running(call) for value in target.arguments.values]
    if not (any(map(may_vary, given)) or call.arguments.spread):
        return
    for repetition in repetitions(call):
        loop, site = repetition
        each = pass_of(loop)
        for target in running(site):
            varying = list(varying_arguments(site, target, each)) if target.compiled else []
            if varying and is_retraced_by(repetition):
                verdict = outside_tests(judge(target, repetition, varying), repetition)
                links = [definition(target), *chain(repetition)]
                scalars = [argument.scalar for argument in varying if argument.is_many]
                is_eager = is_traced(loop.frame.body) is not Holds.ALWAYS
                can_fix = is_eager and all(argument.is_scalar for argument in varying)
                fixer = partial(pass_tensors, site, target, scalars) if can_fix else None
                yield Occurrence(Site.of(site), verdict, links, fixer)


def varying_arguments(call: Value, target: Target, each: Pass) -> Iterator[Varying]:
    names = []
    if type(target.callee) is Function:
        code = target.callee.body.code
        names = [
            f"`{term[2]}`" for term in code.terms[target.receiver is not None : code.positional]
        ]
    named = [(f"`{name}`", value) for name, value in target.arguments.keywords]
    # Keras turns or refuses the Python values that a layer is given by position.
    is_layer = (
        type(target.callee) is Function
        and target.callee.body.name == "call"
        and call.method != "call"
    )
    for position, value in enumerate(() if is_layer else target.arguments.positional):
        named.append(
            (names[position] if position < len(names) else f"argument {position + 1}", value)
        )
    for name, value in sorted(named, key=lambda pair: pair[1].index):
        if kind := novelty(each, value, call):
            yield Varying(f"{name} (a {kind})", value, MANY, is_scalar=False)
            continue
        for scalar in varying_scalars(value, each):
            kinds = " or ".join(dict.fromkeys(origin.kind for origin in made(scalar, SCALARS)))
            kinds = kinds if Kind.SCALAR not in kinds else "number"
            inside = "" if scalar is value else f" in a {made(value, CONTAINERS)[0].kind}"
            yield Varying(f"{name} (Python {kinds}{inside})", scalar, count_values(scalar, each))


def is_retraced_by(repetition: Repetition) -> bool:
    """Whether one compiled function meets the loop's values as they are."""
    loop, site = repetition
    callee = (site.arguments.get(0, "fn") if site.method == "run" else None) or site.operand(0)
    functions = [o.function for o in callee.origins if type(o) is Partial] or [callee]
    if not all(map(pass_of(loop).outlives, functions)) or is_dead(site):
        return False
    if Holds.ALWAYS in map(is_compiled, repetition.frames):
        return False  # The outer function is the one to report.
    return not (is_traced(loop.frame.body) is Holds.ALWAYS and becomes_graph_loop(loop))


def definition(target: Target) -> Link:
    if type(target.callee) is Function:
        return Link.to_definition(target.callee.body, f"`{target.callee.body.name}` is compiled")
    assert target.compiled is not None
    return Link.to("definition", Site.of(target.compiled.site), "compiled here")


def listed(varying: list[Varying]) -> str:
    return " and ".join(dict.fromkeys(argument.description for argument in varying))


def judge(target: Target, repetition: Repetition, varying: list[Varying]) -> Verdict:
    loop, site = repetition
    each = pass_of(loop)
    assert target.compiled is not None
    signature = has_signature(target.compiled)
    if signature is Holds.ALWAYS:
        return dismissed(f"The input signature turns {listed(varying)} into a tensor")
    if runs_functions_eagerly(loop.frame.body.file):
        return dismissed("`run_functions_eagerly` turns tracing off")
    many = [argument for argument in varying if argument.is_many]
    cached, singled_out = is_cached(each, site), is_singled_out(each, site)
    if not many:
        return dismissed(f"Only a few values of {listed(varying)} occur, each traced once")
    if loop.has_few_passes or Holds.ALWAYS in (cached, singled_out):
        return dismissed(f"Only a few passes reach this call with {listed(varying)}")
    message = f"Each new value of {listed(many)} forces a new trace"
    advice = "Pass a tensor, such as `tf.constant(value, dtype)`, or give an `input_signature`."
    if not any(argument.is_scalar for argument in many):
        advice = "Make the object once, and pass what changes as tensors."
    traced = is_traced(loop.frame.body)
    if traced is Holds.ALWAYS:
        return note(f"{message}, but only while the loop itself is traced", advice)
    if cached or singled_out or all(argument.values is None for argument in many):
        return note(f"{message}, which costs if there are many", advice)
    is_certain = (
        all(other.compiled for other in running(site))
        and not (signature or traced or any(map(is_compiled, repetition.frames)))
        and any(
            a.values and (not a.is_scalar or is_a(a.scalar, SCALARS) is Holds.ALWAYS) for a in many
        )
    )
    return warning(message, advice) if is_certain else note(f"{message}, on some paths", advice)


RULE = Rule("TT302", "varying-python-argument", __doc__, mentioning(*COMPILER_WORDS), find)
