"""A loop opens a new session on each pass, over the same graph.

## Why it is slow

A session prunes, optimises and places the graph on its first run, and keeps the result and its
thread pools. A new session does all that again, and starts with no variables.

Measured: 200 samples ran 43 times as fast in one session.

## Slow

```python
for image in pixels:
    with tf.compat.v1.Session() as session:
        session.run(scores, {inputs: image})
```

## Fast

```python
with tf.compat.v1.Session() as session:
    for image in pixels:
        session.run(scores, {inputs: image})
```

## Levels

- **Warning:** each pass opens a session on the same graph, or on one that it imports from the same
  file, and runs it a few times. A web handler counts as a loop.
- **Note:** the pass restores a checkpoint that may change; or the session is a fallback, under a
  test of TensorFlow's mode or version.
- **Dismissed:** each pass has another graph, target or configuration; or it sleeps, or runs its
  session in a long loop of its own.
- **Dismissed:** the loop has under five passes, or the session is kept for later.
"""

from collections.abc import Iterator

from tensortune.checker.frameworks.models.usage import KEPT, training_calls, uses_in_loop
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.frameworks.tensorflow.session_loops import graph_around, is_reset
from tensortune.checker.frameworks.tensorflow.session_runs import run_of
from tensortune.checker.loops.frequency import (
    has_long_sleep,
    has_same_inputs,
    inner_loops,
    is_replacement,
)
from tensortune.checker.loops.invariance import Iteration, Variance, iteration_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Verdict,
    dismissed,
    mentioning,
    note,
    per_repetition,
    warning,
)
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.path_conditions import is_environment_test
from tensortune.checker.semantic.program import Body, Value

OPENERS = sorted({name.rpartition(".")[2] for name in tf_api.SESSION_OPENERS})
ADVICE = "Open one session before the loop, build the ops once, and feed them what changes."


def find(body: Body) -> Iterator[Occurrence]:
    for call in calls_named(body, *OPENERS):
        if tf_api.SESSION_OPENERS.intersection(api_names(call)):
            yield from per_repetition(call, repetitions(call, with_handlers=True), classify)


def classify(repetition: Repetition) -> Verdict:
    loop, site = repetition
    iteration = iteration_of(loop)
    if has_other_graph(iteration, site) and not imports_same_graph(iteration):
        return dismissed("Each pass has another graph, which needs its own session")
    graph = site.arguments.get(1, "graph")
    options = [value for value in site.argument_values if value is not graph]
    if not has_same_inputs(iteration, options):
        return dismissed("Each pass has another target or configuration")
    runs = [call for call in iteration.calls if run_of(call)]
    if not runs:
        return dismissed("The pass is not shown to run the session")
    own = inner_loops(iteration, site)
    has_run_loop = any(each not in own for run in runs for each in inner_loops(iteration, run))
    if training_calls(iteration) or has_run_loop:
        return dismissed("Each session lasts for a whole loop of its own")
    if has_long_sleep(iteration):
        return dismissed("The pass sleeps for longer than a session takes to start")
    if is_replacement(repetition) or KEPT in uses_in_loop(iteration, site):
        return dismissed("The session is kept for later")
    message = "A new session prepares the same graph again"
    message += " for each request" if loop.is_handler else " on each pass"
    paths = [path for run in runs if run.method == "restore" for path in run.operands[2:]]
    if any(map(iteration.causes, paths)):
        return note(f"{message}; one session can restore each checkpoint", ADVICE)
    if any(is_environment_test(guard.test) for guard in iteration.guards(site)):
        return note(f"{message}, where TensorFlow runs in graph mode", ADVICE)
    return warning(message, ADVICE)


def has_other_graph(iteration: Iteration, opener: Value) -> bool:
    """Whether each iteration makes a graph for its session, or resets the default one.

    For example:

        with tf.Graph().as_default():
            session = tf.Session()
    """
    graph = opener.arguments.get(1, "graph") or graph_around(iteration, opener)
    is_new = graph is not None and iteration.identity_variance(graph) is not Variance.INVARIANT
    return is_new or any(map(is_reset, iteration.calls_named(tf_api.GRAPH_RESETS)))


def imports_same_graph(iteration: Iteration) -> bool:
    """Whether the iteration fills its graph from a file, which is the same each time.

    For example:

        tf.reset_default_graph()
        saver = tf.train.import_meta_graph("model.meta")
    """
    importers = {call.frame for call in iteration.calls if call.callee.name == "import_graph_def"}
    readers = [
        call
        for call in iteration.calls
        if call.callee.name == "import_meta_graph"
        or (call.callee.name in ("open", "GFile", "FastGFile") and call.frame in importers)
    ]
    paths = [value for call in readers for value in call.argument_values]
    return bool(readers) and not any(map(iteration.causes, paths))


RULE = Rule("TT102", "session-in-loop", __doc__, mentioning(*OPENERS), find, tf_api.PACKAGES)
