"""A `tf.function` is created in a loop, or in a function that a loop calls.

## Why it is slow

Each `tf.function` object keeps its own traces. A new object starts with none, even if it wraps
the same Python function, so every pass pays for tracing and optimising the graph again.

Measured: 50 training steps ran 25 times as fast with one trace in place of 50.

## Slow

```python
def evaluate(images):
    @tf.function
    def forward(batch):
        return model(batch)

    return forward(images)

for images in batches:
    evaluate(images)
```

## Fast

```python
@tf.function
def forward(batch):
    return model(batch)

for images in batches:
    forward(images)
```

Pass as arguments whatever the function captured from the pass; a hoisted function would keep the
first pass's values.

## Levels

The function's *inputs* are its arguments and captures, followed through the functions that it
uses. A model that the loop trains is still the same model.

- **Warning:** each pass compiles and calls it, and its inputs are the same objects or plain data.
- **Note:** a capture or a called object is not shown to be the same or to be data; its options or
  shapes change; or code on the way may itself be compiled or cached.
- **Dismissed:** each pass has another function, model, layer, variable or optimizer, adds layers,
  or changes what is trainable. That needs a trace of its own.
- **Dismissed:** the loop has under five passes; the creation is memoised, happens on one pass, or
  happens only while other code is traced; the pass is not shown to call it; or the file turns on
  `run_functions_eagerly`.

## Fix

The definition moves to before its loop or, out of a function, to the top level of the file. What it
captured from the pass becomes an argument.

- **Safe:** it moves before its loop, captures nothing that changes, and tracing it has no effect in
  Python. Its Keras layers are built.
- **Unsafe:** it gains arguments or moves to the top level; it draws random numbers, reads a file,
  prints or appends while it is traced; or it calls unknown code. So it is if different arguments
  may share a trace, as variables do, or `1` and `1.0`.
- **None:** it depends on something new in each pass that cannot be passed, such as an optimizer.
  Nor is there one if it would be passed parsed options or a float64 array, or is made under a test
  of its inputs.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.keras import owns_variables
from tensortune.checker.frameworks.tensorflow.tf_api import COMPILER_WORDS
from tensortune.checker.frameworks.tensorflow.tf_function import creations, invocations
from tensortune.checker.frameworks.tensorflow.trace_context import (
    is_compiled,
    is_traced,
    runs_functions_eagerly,
)
from tensortune.checker.frameworks.tensorflow.versions import builds_graphs
from tensortune.checker.loops.invariance import (
    ALTERED,
    FRESH,
    IN_PLACE,
    UNSURE,
    Iteration,
    Variance,
    iteration_of,
)
from tensortune.checker.loops.loops import Loop, Repetition, repetitions
from tensortune.checker.loops.rare_guards import is_cached, runs_on_few_iterations
from tensortune.checker.rules.api import (
    Link,
    Occurrence,
    Rule,
    Site,
    Verdict,
    chain,
    dismissed,
    mentioning,
    note,
    outside_tests,
    warning,
    within_limits,
)
from tensortune.checker.rules.tensorflow.function_defined_in_loop.captures import (
    Input,
    inputs,
    shapes_the_trace,
)
from tensortune.checker.rules.tensorflow.function_defined_in_loop.fix import hoist_function
from tensortune.checker.semantic.containers import dict_parts
from tensortune.checker.semantic.decorators import has_unknown_decorator
from tensortune.checker.semantic.kinds import CONTAINERS, DATA, VARIABLE_OWNERS, Kind
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import (
    Compiled,
    Holds,
    Instance,
    compiled_at,
    is_a,
    kind_of,
)
from tensortune.checker.semantic.program import Body, Value
from tensortune.core.results.check import Level

HOIST = "Create the `tf.function` once, outside the loop and what it calls"


def find(body: Body) -> Iterator[Occurrence]:
    for creation in creations(body):
        yield from within_limits(Site.of(creation), at_creation(creation))


def at_creation(creation: Value) -> Iterator[Occurrence]:
    """Yield a verdict for each loop that repeats the creation of a `tf.function`."""
    for repetition in repetitions(creation):
        compiled = compiled_at(repetition.site)
        if compiled is None or is_dead(repetition.site) or is_graph_mapping(repetition.loop):
            continue
        verdict = outside_tests(classify(compiled, repetition), repetition)
        shown = as_written(repetition)
        outer = [f.body for f in shown.frames[:1]]
        links = [Link.to_definition(b, f"created on each call of `{b.name}`") for b in outer]
        is_certain = verdict.level is Level.WARNING and shown is repetition
        fixer = partial(hoist_function, repetition) if is_certain else None
        yield Occurrence(Site.of(shown.site), verdict, [*links, *chain(shown)], fixer)
        if is_certain:
            break


def as_written(repetition: Repetition) -> Repetition:
    """Return the repetition to show: where a project's own decorator compiles, its use."""
    uses = [call for call in repetition.path[:3] if call.is_decoration]
    is_indirect = uses and uses[0] is not repetition.site
    return repetition._replace(site=uses[0]) if is_indirect else repetition


def is_graph_mapping(loop: Loop) -> bool:
    """Whether the loop is a `tf.map_fn` in graph mode, which traces its function once."""
    is_map_fn = loop.region is None and loop.frame.value(loop.first).callee.name != "map"
    return is_map_fn and builds_graphs(loop.frame.body.file)


def classify(compiled: Compiled, repetition: Repetition) -> Verdict:
    loop, site = repetition
    iteration = iteration_of(loop)
    cached, singled_out = is_cached(iteration, site), runs_on_few_iterations(iteration, site)
    if loop.is_short or singled_out is Holds.MUST:
        return dismissed("The function is created on too few passes to matter")
    if runs_functions_eagerly(loop.frame.body.file):
        return dismissed("`run_functions_eagerly` turns tracing off")
    if cached is Holds.MUST:
        return dismissed("The function is created once and then reused")
    calls = invocations(loop, site)
    if not calls:
        return dismissed("The pass is not shown to call the function, and creating it is cheap")
    tracing = [is_traced(loop.frame.body), *map(is_compiled, repetition.frames)]
    if Holds.MUST in tracing:
        return dismissed("The function is created only while the code around it is traced")
    assert compiled.function is not None
    if compiled.function.name and iteration.causes(compiled.function) - IN_PLACE - {FRESH, UNSURE}:
        return dismissed(f"Each pass compiles another `{compiled.function.name}`")
    renewed = []
    for found in (found for call, target in calls for found in inputs(call, target)):
        identity_variance = iteration.identity_variance(found.value)
        if ALTERED in iteration.causes(found.value) and may_own_variables(found):
            return dismissed(f"Each pass changes `{found.name}`, which then needs a new trace")
        if identity_variance is Variance.VARIANT and may_own_variables(found):
            return dismissed(f"Each pass has another `{found.name}`, which needs its own trace")
        if identity_variance is not Variance.INVARIANT:
            renewed.append(found)
    if iteration.sets_attribute("trainable"):
        return dismissed("Each pass changes what is trainable, which needs a new trace")
    message = "This `tf.function` is created, and so traced, again on each pass"
    for found in renewed:
        if (found.captured or found.invoked) and not is_data(found.value):
            return note(f"{message}; that is needed only if `{found.name}` is new too", f"{HOIST}.")
    for found in renewed:
        if shapes_the_trace(found, iteration):
            return note(f"{message}; each `{found.name}` may need a trace of its own", f"{HOIST}.")
    if singled_out:
        return note(f"{message} that a test lets through", f"{HOIST}.")
    if options_change(compiled, iteration):
        return note(f"{message}, with options that change", f"{HOIST}.")
    if cached or any(tracing) or any(has_unknown_decorator(f.body) for f in repetition.frames):
        return note(f"{message}, unless the code around it is compiled or cached", f"{HOIST}.")
    captured = dict.fromkeys(f"`{found.name}`" for found in renewed if found.captured)
    passing = f", and pass {', '.join(captured)} to it as tensors" if captured else ""
    return warning(message, f"{HOIST}{passing}.")


def may_own_variables(found: Input) -> bool:
    """Whether an input may be a model, a layer or an optimizer, or may hold one."""
    value = found.value
    held = [*value.points_to, *(dict_parts(value, values=True) if is_a(value, CONTAINERS) else ())]
    return (found.invoked and not is_data(value)) or any(
        kind_of(pointee) in VARIABLE_OWNERS
        or (type(pointee) is Instance and owns_variables(pointee.cls))
        for pointee in held
    )


def is_data(value: Value) -> bool:
    """Whether it could be passed as tensors. A string usually selects code instead."""
    kinds = DATA - {Kind.STR}
    if is_a(value, CONTAINERS) is Holds.MUST:
        return all(kind_of(element) in kinds for element in dict_parts(value, values=True))
    return is_a(value, kinds) is Holds.MUST


def options_change(compiled: Compiled, iteration: Iteration) -> bool:
    """Whether each iteration has other options, as in `tf.function(f, input_signature=spec)`."""
    options = [value for value in compiled.options.values if value is not compiled.function]
    return any(iteration.identity_variance(option) is Variance.VARIANT for option in options)


RULE = Rule(
    "TT301", "function-defined-in-loop", __doc__, mentioning(*COMPILER_WORDS), find, tf_api.PACKAGES
)
