"""A loop repeats a call that adds a graph node.

## Why it is slow

In graph mode an op is not run where it is called; it is added to the graph. A loop that adds
nodes between session runs makes TensorFlow prepare an ever larger graph for each run, so steps
slow down and memory grows. That holds whether or not the arguments change. Eager code keeps no
nodes, but an op whose arguments never change computes the same result on every pass.

Measured: a session loop of 300 steps ran 79 times as fast with its op built once, and 18 times with
a `keras.backend` op. Moving a matrix product out of an eager loop gave 10 times.

## Slow

```python
with tf.compat.v1.Session() as session:
    for rate in rates:
        session.run(tf.compat.v1.assign(learning_rate, rate))
```

## Fast

```python
new_rate = tf.compat.v1.placeholder(tf.float32, [])
set_rate = tf.compat.v1.assign(learning_rate, new_rate)
with tf.compat.v1.Session() as session:
    for rate in rates:
        session.run(set_rate, {new_rate: rate})
```

`graph.finalize()` before the loop turns any later growth into an error.

## Levels

A *session loop* runs a session that its pass did not open, on a graph that its pass did not
replace. Of nested calls the outermost is reported. An op that is handed to a function which calls
it in a loop is reported where it is handed over.

- **Warning:** in a session loop, at any call depth, also under a periodic test.
- **Note:** in a session loop, but on a pass that an equality test singles out; once per variable
  of a collection; while the pass builds a new stage with a session loop of its own, or puts a loss
  together from values that it looks up; or behind what may be a cache.
- **Note:** in any other loop of the same function, a pure op whose arguments do not change.
- **Dismissed:** the loop has under five passes; the call is memoised; the pass has its own graph;
  or the call belongs to a mode (eager, or for tensors only) that is not the one that runs.
- **Dismissed:** outside session loops, the op is random, stateful, makes a separate object or only
  builds a constant; it runs under a changing test; `tf.function` unrolls the loop; or the op was
  handed over.

Where Keras is shown to be in graph mode, the ops of `keras.backend` count too; `K.eval`,
`K.get_value`, a `K.function` and a model's `predict` or `fit` then run a session.
`tf.get_variable` is never reported, because under `reuse` it adds nothing. Nor are operators such
as `a + b`.

## Fix

The op moves to just before its loop, if both are in one function and its arguments do not change.

- **Safe:** the loop is shown to make a pass that reaches the op, with no `assert` or unknown code
  before it; nothing changes its inputs meanwhile; and only the values of its result are used. In
  graph mode, all of the program is understood; it sets no seed, prints no node, and calls
  `read_file` only in datasets; and the loop does not store or pass on the op.
- **Unsafe:** the loop may not run, or the op is under a test; it is random, or shifts the seeds of
  later ops; the loop takes gradients, or its errors may be caught; or it is a `Saver`, which keeps
  only five files.
- **None:** it is under a tape, a control dependency or another graph, or it accumulates. An op with
  changing arguments needs a placeholder, which is left to you. It also stays where it stands in a
  `try`, or under a test of its inputs.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.catalogue import op_words
from tensortune.checker.frameworks.tensorflow.graph_ops import Node, handovers, named_node, spell
from tensortune.checker.frameworks.tensorflow.session_loops import (
    SessionLoop,
    has_own_graph,
    resets_graph,
    session_loop,
)
from tensortune.checker.frameworks.tensorflow.session_runs import leading_to_runs
from tensortune.checker.frameworks.tensorflow.trace_context import becomes_graph_loop, is_traced
from tensortune.checker.frontend.ir import IN_LOOP, Tag
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Loop, Repetition, loops_around, loops_in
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
from tensortune.checker.rules.tensorflow.repeated_graph_node.fix import hoist_op
from tensortune.checker.rules.tensorflow.repeated_graph_node.variable_updates import may_be_updated
from tensortune.checker.semantic.decorators import has_unknown_decorator
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import Holds, is_a
from tensortune.checker.semantic.program import Body, Group, Value

HOIST = "Build it once before the loop, and run that one op in each pass."
FEED = "Build it once before the loop, with a placeholder for what changes, and feed the value."


def starts(group: Group) -> Iterable[Body]:
    """Return the bodies that may build an op in a loop, or that lead to a session run."""
    looped = mentioning(*(IN_LOOP + word for word in ("", *sorted(op_words()))))(group)
    return dict.fromkeys([*looped, *leading_to_runs(group)])


def find(body: Body) -> Iterator[Occurrence]:
    for loop in loops_in(body.frame):
        yield from within_limits(Site.of_header(loop), in_loop(loop))


def in_loop(loop: Loop) -> Iterator[Occurrence]:
    """Yield a verdict for each op that a loop repeats."""
    if sessions := session_loop(loop):
        for call, node in sessions.nodes:
            if node.op.name != "get_variable" and sessions.repeats(call):
                yield from in_session_loop(sessions, call, node)
    else:
        for call in loop.calls:
            yield from in_plain_loop(loop, call)


def in_session_loop(sessions: SessionLoop, call: Value, node: Node) -> Iterator[Occurrence]:
    """Yield the verdict on an op, at its call or where it is handed over, as in `apply(tf.exp)`."""
    repetition = Repetition(sessions.loop, call)
    verdict = outside_tests(classify_growth(sessions, call, node), repetition)
    handed = handovers(call.callee)
    for giver, argument in handed:
        named = node._replace(spelling=spell(library_names(argument)[0]))
        verdict = outside_tests(classify_growth(sessions, call, named), repetition)
        links = [Link.to("call", Site.of(call), "it is called here"), *chain(repetition)]
        yield Occurrence(Site.of_argument(giver, argument), verdict, links)
    if not handed:
        fixer = partial(hoist_op, sessions.loop, call, node, in_graph=True)
        yield Occurrence(Site.of(call), verdict, chain(repetition), fixer)


def classify_growth(sessions: SessionLoop, call: Value, node: Node) -> Verdict:
    """Classify a call that adds a node between the runs of a session."""
    iteration, name = sessions.iteration, f"`{node.spelling}`"
    is_fixed = all(iteration.identity_variance(v) is Variance.INVARIANT for v in node.inputs)
    advice = HOIST if is_fixed else FEED
    if iteration.loop.is_short:
        return dismissed(f"The loop has too few passes for {name} to matter")
    cached = is_cached(iteration, call)
    if cached is Holds.MUST:
        return dismissed(f"{name} is built once and then reused")
    if has_own_graph(iteration, call):
        return dismissed(f"{name} goes into a graph that the pass made for itself")
    if sessions.needs_other_mode(call) or not sessions.meets_a_run(call):
        return dismissed(f"{name} is not shown to be reached in the mode that runs the session")
    if runs_on_few_iterations(iteration, call):
        return note(f"{name} adds to the graph between session runs, but on few passes", advice)
    if sessions.is_per_variable(node):
        return note(
            f"{name} adds to the graph between session runs, once for each variable",
            "Build all the ops first and run them together, or call `variable.load`.",
        )
    if sessions.builds_stage:
        return note(
            f"{name} is part of a stage that each pass adds to the same graph",
            "Give each stage a graph of its own, or build all stages before the first run.",
        )
    if sessions.assembles(call):
        return note(
            f"{name} builds part of a graph between session runs, which slows each run",
            "Fetch all the values in one run first, and then build the graph.",
        )
    frames = Repetition(iteration.loop, call).frames
    if cached or any(has_unknown_decorator(frame.body) for frame in frames):
        return note(f"{name} adds to the graph on each pass, unless it is cached", advice)
    return warning(f"{name} adds to the graph again and again while a session runs it", advice)


def in_plain_loop(loop: Loop, call: Value) -> Iterator[Occurrence]:
    """Yield the verdict on a call in a loop that runs no session, if the call builds an op."""
    callee = call.callee
    if callee.tag == Tag.PARAM:
        for giver, argument in handovers(callee) if loop in loops_around(call) else ():
            harmless = dismissed("The op is called in a loop, but that loop runs no session")
            links = [Link.to("call", Site.of(call), "it is called here"), Link.to_loop(loop)]
            yield Occurrence(Site.of_argument(giver, argument), harmless, links)
    elif not iteration_of(loop).follows_loop(call) and (node := named_node(call)):
        verdict = classify_repeat(loop, call, node) if loop in loops_around(call) else None
        if verdict:
            fixer = partial(hoist_op, loop, call, node, in_graph=False)
            yield Occurrence(Site.of(call), verdict, [Link.to_loop(loop)], fixer)


def classify_repeat(loop: Loop, call: Value, node: Node) -> Verdict | None:
    """Classify an op in a loop without a session. None if its inputs change."""
    iteration, name, op = iteration_of(loop), f"`{node.spelling}`", node.op
    if op.random:
        return dismissed(f"{name} draws new values on each pass")
    if op.distinct:
        return dismissed(f"{name} makes a separate object on each pass")
    if op.stateful:
        return dismissed(f"{name} reads or changes state, so each call counts")
    if op.constant:
        return dismissed(f"{name} only builds a constant")
    for value in node.inputs:
        if iteration.variance(value) is not Variance.INVARIANT or may_be_updated(value, loop):
            return None
    if any(iteration.variance(g.test) is not Variance.INVARIANT for g in iteration.guards(call)):
        return dismissed(f"{name} runs only on some passes")
    if loop.is_short:
        return dismissed(f"The loop has too few passes for {name} to matter")
    if is_cached(iteration, call):
        return dismissed(f"{name} is computed once and then reused")
    if all(map(is_python_data, node.inputs)):
        return dismissed(f"{name} only builds a constant")
    if has_own_graph(iteration, call) or resets_graph(loop):
        return dismissed(f"Each pass has its own graph, which needs its own {name}")
    if is_traced(loop.frame.body) is Holds.MUST and not becomes_graph_loop(loop):
        return dismissed(f"`tf.function` unrolls the loop and merges the copies of {name}")
    advice = "Compute it before the loop, unless a tape or a control dependency needs it there."
    return note(f"{name} computes the same result on every pass", advice)


def is_python_data(value: Value) -> bool:
    """Whether it is made only of Python scalars, shapes and names such as `tf.float32`."""
    if value.tag == Tag.CONTAINER:
        return all(map(is_python_data, value.operands))
    return bool(library_names(value)) or is_a(value, SCALARS | {Kind.SHAPE}) is Holds.MUST


RULE = Rule(
    "TT101", "repeated-graph-node", __doc__, starts, find, tf_api.PACKAGES, outermost_only=True
)
