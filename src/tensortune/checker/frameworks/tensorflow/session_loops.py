"""The loops that run one session on one graph again and again."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from heapq import merge

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import (
    Node,
    api_names,
    may_name_node,
    node_by_use,
    node_of,
)
from tensortune.checker.frameworks.tensorflow.session_runs import (
    Run,
    fetched,
    leading_to_runs,
    run_of,
)
from tensortune.checker.frontend.ir import Block, Exit, Tag
from tensortune.checker.loops.invariance import Iteration, Variance, iteration_of
from tensortune.checker.loops.loops import Loop, loops_around, unwrapped
from tensortune.checker.loops.rare_guards import is_cached, runs_on_few_iterations
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.kinds import GRAPH_VALUES, Kind
from tensortune.checker.semantic.path_conditions import Guard, is_dead, is_environment_test
from tensortune.checker.semantic.points_to.objects import (
    Holds,
    allocations,
    constants,
    is_a,
    kind_of,
)
from tensortune.checker.semantic.program import Body, Value, between
from tensortune.checker.semantic.query.limits import MAX_RUNS
from tensortune.checker.semantic.query.memo import memoized

PASS_ON = ("zip", "enumerate", "tqdm")
TENSOR_TEST = re.compile(r"Tensor$|^_?is_(\w*tensor|tf_)")


def session_loop(loop: Loop) -> "SessionLoop | None":
    """Return the loop as a session loop, if it is one and its iterations may add nodes."""
    body = loop.frame.body
    if between(leading_to_runs(body.file.group).get(body, ()), loop.first, loop.end):
        iteration = iteration_of(loop)
        if any(map(_may_add_node, loop.calls)) or any(map(_may_add_nodes, iteration.bodies)):
            found = SessionLoop(iteration)
            return found if found.runs and not found.resets_graph else None
    return None


def _may_add_node(call: Value) -> bool:
    if call.method in ("run", "eval"):
        parts = [part for given in (call.receiver, *call.operands[1:2]) for part in fetched(given)]
        return any(part.tag == Tag.CALL and node_by_use(part, fetched=True) for part in parts)
    return bool(node_of(call) or node_by_use(call, fetched=False))


@memoized
def _may_add_nodes(body: Body) -> bool:
    calls = [i for i, name in body.call_names if name in ("run", "eval") or may_name_node(name)]
    return any(_may_add_node(body.frame.value(index)) for index in calls)


def graph_around(iteration: Iteration, site: Value) -> Value | None:
    """Return the innermost graph that a `with` block in the iteration gives the site."""
    return next(_graphs_around(iteration, site), None)


def _graphs_around(iteration: Iteration, site: Value) -> Iterator[Value]:
    for value in iteration.loop.path(site):
        for _, region in value.regions():
            if region.kind == Block.WITH and region.first >= iteration.loop.start_in(value.frame):
                manager = value.frame.value(region.control)
                if manager.method == "as_default":
                    yield manager.receiver
                elif manager.tag == Tag.CALL and is_a(manager, (Kind.SESSION,)):
                    yield from filter(None, [manager.arguments.get(1, "graph")])


def has_own_graph(iteration: Iteration, site: Value) -> bool:
    """Whether a `with` block in the iteration gives the site a graph that is not shown to last."""
    return any(
        iteration.identity_variance(graph) is not Variance.INVARIANT
        for graph in _graphs_around(iteration, site)
    )


def is_reset(call: Value) -> bool:
    """Whether it is `tf.reset_default_graph()` or Keras's `clear_session()`."""
    return call.callee.name in tf_api.GRAPH_RESETS and bool(api_names(call))


@memoized
def resets_graph(loop: Loop) -> bool:
    """Whether the loop's own body replaces the default graph."""
    return any(map(is_reset, loop.calls))


@memoized
def _ends_program(body: Body) -> bool:
    """Whether a function always calls `exit` or `quit`."""
    reads = [r for name in ("exit", "quit") for r in body.frame.named(name, Tag.FREE, Tag.ATTR)]
    return any(not any(call.regions()) for read in reads for call in read.readers)


class SessionLoop:
    """A loop whose iterations run a session that they did not open.

    For example:

        with tf.Session() as session:
            for batch in batches: session.run(train, {x: batch})
    """

    def __init__(self, iteration: Iteration) -> None:
        self.iteration = iteration
        self.loop = iteration.loop
        self.program = iteration.program  # It holds what `memoized` keeps.

    @property
    @memoized
    def runs(self) -> list[Run]:
        """The runs that the loop repeats, of a session that outlives the iteration."""
        found = [run for call in self.iteration.calls if (run := run_of(call))]
        return [run for run in found if self.repeats(run.call) and self._outlives_iteration(run)]

    @property
    @memoized
    def resets_graph(self) -> bool:
        """Whether most iterations may replace the default graph."""
        resets = filter(is_reset, self.iteration.calls_named(tf_api.GRAPH_RESETS))
        return any(
            not (is_dead(c) or runs_on_few_iterations(self.iteration, c) is Holds.MUST)
            for c in resets
        )

    def repeats(self, site: Value) -> bool:
        """Whether this loop repeats a site: it is live, and does not raise or end the program."""
        path = self.loop.path(site)
        raises = any(region.exit == Exit.RAISE for value in path for _, region in value.regions())
        raises = raises or any(_ends_program(value.body) for value in path[:-1])
        return not raises and self.loop in loops_around(path[-1]) and not is_dead(site)

    def _outlives_iteration(self, run: Run) -> bool:
        if has_own_graph(self.iteration, run.call):
            return False
        if run.session is None or constants(run.session):
            openers = [c for c in self.iteration.calls if "Session" in (c.callee.name or "")]
            return not any(is_a(call, (Kind.SESSION,)) for call in openers)
        return self.iteration.is_invariant_object(run.session)

    @property
    @memoized
    def _fetched(self) -> set[Value]:
        return {part for run in self.runs if run.fetches for part in fetched(run.fetches)}

    @property
    @memoized
    def nodes(self) -> list[tuple[Value, Node]]:
        """The calls in an iteration that add to the graph."""
        converted = [call.receiver for call in self.iteration.calls if call.method == "numpy"]
        made = (pointee.site for each in converted for pointee in allocations(each, GRAPH_VALUES))
        # `tf.exp(x).numpy()` works only in eager mode, where ops add no nodes.
        is_eager = any(site and self.loop.path(site) for site in made)
        found = []
        for call in self.iteration.calls:
            is_fetched = call in self._fetched
            node = node_of(call) or node_by_use(call, is_fetched)
            if node and (is_fetched or not is_eager):
                found.append((call, node))
        return found

    @property
    @memoized
    def builds_stage(self) -> bool:
        """Whether an iteration makes variables or placeholders, and has its own session loop.

        For example:

            for size in sizes:
                x = tf.placeholder(tf.float32, [size])
                for step in range(1000): session.run(...)
        """
        inner = [run.call for run in self.runs if self._is_in_inner_loop(run.call)]
        return bool(inner) and any(
            node.op.name in tf_api.STAGE_MAKERS or (node.op.distinct and "layers" in node.op.name)
            for call, node in self.nodes
            if not is_dead(call) and not is_cached(self.iteration, call)
        )

    def _is_in_inner_loop(self, site: Value) -> bool:
        return any(
            inner != self.loop
            and (inner.frame is not self.loop.frame or inner.first > self.loop.first)
            for value in self.loop.path(site)
            for inner in loops_around(value)
        )

    def meets_a_run(self, site: Value) -> bool:
        """Whether one program can reach both the site and a run."""
        index = self.loop.path(site)[-1].index
        places = self._run_places
        after = bisect_left(places, index, key=lambda place: place[0])
        sides = range(after, len(places)), range(after - 1, -1, -1)
        nearest = MAX_RUNS.checked(merge(*sides, key=lambda position: abs(position - after)))
        return any(not self._exclude_each_other(site, places[each][1]) for each in nearest)

    @property
    @memoized
    def _run_places(self) -> list[tuple[int, Value]]:
        """Each run, by the term of the loop's own body that leads to it."""
        places = [(self.loop.path(run.call)[-1].index, run.call) for run in self.runs]
        return sorted(places, key=lambda place: place[0])

    def _exclude_each_other(self, one: Value, other: Value) -> bool:
        """Whether they lie in different targets of one call, or arms of an unchanging test."""
        targets = {v.frame.entry.call: v.body for v in self.loop.path(one)[:-1] if v.frame.entry}
        for value in self.loop.path(other)[:-1]:
            entry = value.frame.entry
            if entry and targets.get(entry.call, value.body) is not value.body:
                return True
        taken = set(self.iteration.guards(one))
        return any(
            Guard(test, not holds) in taken
            and (is_environment_test(test) or self.iteration.variance(test) is Variance.INVARIANT)
            for test, holds in self.iteration.guards(other)
        )

    def needs_other_mode(self, site: Value) -> bool:
        """Whether the site runs only eagerly, or only for tensors where none is shown to come.

        For example:

            if isinstance(x, tf.Tensor):
                x = tf.cast(x, tf.float32)
        """
        for test, holds in self.iteration.guards(site):
            name = test.callee.name if holds and test.tag == Tag.CALL else None
            if name == "executing_eagerly":
                return True
            tested_for = (test.argument(-1).name if name == "isinstance" else name) or ""
            tested = test.operands[1:2]
            if TENSOR_TEST.search(tested_for) and not any(is_a(t, GRAPH_VALUES) for t in tested):
                return True
        return False

    def assembles(self, site: Value) -> bool:
        """Whether the site adds a part to a tensor that is put together for use after its loop.

        The runs then only look things up: none repeats a step.

            for layer in layers:
                loss += tf.reduce_sum(layer - session.run(layer))
        """
        if site in self._fetched or self._repeats_a_step:
            return False
        loops = [loop for value in self.loop.path(site) for loop in loops_around(value)]
        return any(_gathers_tensors(loop) and not self._runs_own_ops(loop) for loop in loops)

    @property
    @memoized
    def _repeats_a_step(self) -> bool:
        return any(map(self._is_step, self.runs))

    def _is_step(self, run: Run) -> bool:
        """Whether a run is fed data, or fetches the same in each iteration."""
        call, _, fetches = run
        # The feeds come second in `session.run(x, feeds)`, and first in `x.eval(feeds)`.
        if len(call.argument_values) > (0 if fetches is call.receiver else 1):
            return True
        return bool(fetches and self.iteration.identity_variance(fetches) is Variance.INVARIANT)

    def _runs_own_ops(self, loop: Loop) -> bool:
        """Whether a loop fetches ops that it also builds."""
        fetches = [run.fetches for run in self.runs if run.fetches and loop.path(run.call)]
        parts = [part for each in fetches for part in fetched(each)]
        made = (pointee.site for part in parts for pointee in allocations(part, GRAPH_VALUES))
        return any(site and loop.path(site) for site in made)

    def is_per_variable(self, node: Node) -> bool:
        """Whether the loop goes over variables, so that each gets its node once.

        For example:

            for variable, value in zip(tf.global_variables(), values):
                session.run(variable.assign(value))
        """
        iterable = self.loop.iterable
        if iterable and any(_are_variables(part) for part in unwrapped(iterable, PASS_ON)):
            return True
        assigns = node.op.name in tf_api.ASSIGNMENTS or "variable" in node.op.name
        target = node.receiver or node.arguments.get(0, "ref", "var_list")
        return assigns and target is not None and self.loop in self.iteration.causes(target)


@memoized
def _gathers_tensors(loop: Loop) -> bool:
    """Whether the loop sums tensors up, or is a comprehension of them."""
    sums = [v for v in loop.tagged(Tag.LOOP_PHI) if any(r.is_op("+") for r in v.readers)]
    added = [call.argument(-1) for call in loop.calls if call.method == "append"]
    comprehensions = loop.frame.tagged_in(Tag.COMPREHENSION, loop.end, loop.end + 1)
    listed = [each.operand(-1) for each in comprehensions]
    return any(is_a(value, GRAPH_VALUES) for value in (*sums, *added, *listed))


def _are_variables(value: Value) -> bool:
    return bool(allocations(value, (Kind.VARIABLES,))) or any(
        kind_of(element) is Kind.VARIABLE for element in elements_of(value)
    )
