"""Session runs, and the loops that run one session on one graph again and again."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tensortune.checker.knowledge import tensorflow
from tensortune.checker.knowledge.kinds import GRAPH_VALUES, Kind
from tensortune.checker.model.calls import entered
from tensortune.checker.model.containers import elements_of
from tensortune.checker.model.guards import Guard, is_dead, tests_environment
from tensortune.checker.model.loops import Loop, loops_around
from tensortune.checker.model.names import library_names
from tensortune.checker.model.nodes import Node, may_name_node, node_by_use, node_of
from tensortune.checker.model.origins import (
    UNKNOWN,
    Member,
    constants,
    is_a,
    kind_of,
    made,
    present,
)
from tensortune.checker.model.passes import Change, Pass, pass_of
from tensortune.checker.model.program import Body, Group, Value, remembered
from tensortune.checker.model.versions import builds_graphs
from tensortune.checker.summary import Block, Exit, Tag


class Run(NamedTuple):
    call: Value
    session: Value | None
    """None for the default session."""
    fetches: Value | None


def api_names(call: Value) -> list[str]:
    return [name for full in library_names(call.operand(0)) if (name := tensorflow.api_name(full))]


def run_of(call: Value) -> Run | None:
    """Recognise `session.run(fetches)`, `tensor.eval()` and `operation.run()`."""
    if call.method not in ("run", "eval"):
        return None
    receiver, arguments = call.receiver, call.arguments
    by_session = Run(call, receiver, arguments.get(0, "fetches"))
    by_tensor = Run(call, arguments.get(1, "session"), receiver)
    named = {name for name, _ in arguments.keywords}
    if "session" in named:
        return by_tensor
    if named - {"feed_dict", "fetches", "options", "run_metadata"}:
        return None
    if call.method == "eval" or not (arguments.positional or "fetches" in named):
        if not named and not builds_graphs(call.body.file) and not is_a(receiver, GRAPH_VALUES):
            return None
        shown = named or is_a(receiver, GRAPH_VALUES) or _has_tensor_keys(arguments.get(0))
        return by_tensor if shown and not entered(call) else None
    if is_a(receiver, (Kind.SESSION,)):
        return by_session
    if is_a(receiver, GRAPH_VALUES):
        return by_tensor
    if not any(origin == UNKNOWN or type(origin) is Member for origin in present(receiver)):
        return None
    return by_session if named or _is_used_as_session(by_session) else None


def _has_tensor_keys(feeds: Value | None) -> bool:
    return bool(feeds and is_a(feeds, (Kind.DICT,))) and any(
        kind_of(key) in GRAPH_VALUES
        for key in elements_of(feeds)  # type: ignore[arg-type]
    )


def _is_used_as_session(run: Run) -> bool:
    """Other libraries have sessions and `run` methods too, so one sign is not enough."""
    call, session, fetches = run
    if session is None or fetches is None or fetches.tag == Tag.CONST:
        return False
    if _has_tensor_keys(call.arguments.get(1)):
        return True
    while session.tag in (Tag.ENTER, Tag.CALL):
        session = session.operand(0)
    signs = ("sess" in (session.name or "").lower()) + builds_graphs(call.body.file)
    return signs == 2 or (signs == 1 and any(is_a(part, GRAPH_VALUES) for part in fetched(fetches)))


def fetched(fetches: Value, depth: int = 3) -> list[Value]:
    """Return the terms that a fetch argument is made of."""
    if fetches.tag in (Tag.DISPLAY, Tag.GATHER, Tag.JOIN) and depth:
        return [part for operand in fetches.operands for part in fetched(operand, depth - 1)]
    return [fetches]


@remembered
def leading_to_runs(group: Group) -> dict[Body, list[int]]:
    """Return the runs, and the calls that lead to one, of each body."""
    pending = [
        call
        for name in ("run", "eval")
        for body in group.mentioning(name)
        for read in body.frame.named(name, Tag.ATTR)
        for call in read.readers
        if run_of(call)
    ]
    found: dict[Body, list[int]] = {}
    for call in pending:
        if call.body not in found:
            pending += call.body.callers or ()
        found.setdefault(call.body, []).append(call.index)
    return found


def session_loop(loop: Loop) -> "SessionLoop | None":
    """Return the loop as a session loop, if it is one and its passes may add nodes."""
    body = loop.frame.body
    if any(loop.first <= i < loop.end for i in leading_to_runs(body.file.group).get(body, ())):
        each = pass_of(loop)
        if any(map(_may_add_node, loop.calls)) or any(map(_may_add_nodes, each.bodies)):
            found = SessionLoop(each)
            return found if found.runs and not found.resets_graph else None
    return None


def _may_add_node(call: Value) -> bool:
    if call.method in ("run", "eval"):
        parts = [part for given in (call.receiver, *call.operands[1:2]) for part in fetched(given)]
        return any(part.tag == Tag.CALL and node_by_use(part, fetched=True) for part in parts)
    return bool(node_of(call) or node_by_use(call, fetched=False))


@remembered
def _may_add_nodes(body: Body) -> bool:
    calls = [i for i, name in body.call_names if name in ("run", "eval") or may_name_node(name)]
    return any(_may_add_node(body.frame.value(index)) for index in calls)


def has_own_graph(each: Pass, site: Value) -> bool:
    """Whether a `with` block in the pass gives the site a graph that is not shown to last."""
    for value in each.loop.path(site):
        for _, region in value.regions():
            if region.kind == Block.WITH and region.first >= each.loop.start_in(value.frame):
                manager = value.frame.value(region.control)
                graph = None
                if manager.method == "as_default":
                    graph = manager.receiver
                elif manager.tag == Tag.CALL and is_a(manager, (Kind.SESSION,)):
                    graph = manager.arguments.get(1, "graph")
                if graph and each.renewal(graph) is not Change.UNCHANGED:
                    return True
    return False


def resets_graph(calls: list[Value]) -> bool:
    named = [call for call in calls if call.operand(0).name in tensorflow.GRAPH_RESETS]
    return any(map(api_names, named))


class SessionLoop:
    """A loop whose passes run a session that they did not open."""

    def __init__(self, each: Pass) -> None:
        self.each = each
        self.loop = each.loop

    @cached_property
    def runs(self) -> list[Run]:
        found = [run for call in self.each.calls if (run := run_of(call))]
        return [run for run in found if self.repeats(run.call) and self._outlives_pass(run)]

    @cached_property
    def resets_graph(self) -> bool:
        return resets_graph(self.each.calls)

    def repeats(self, site: Value) -> bool:
        path = self.loop.path(site)
        raises = any(region.exit == Exit.RAISE for value in path for _, region in value.regions())
        return not raises and self.loop in loops_around(path[-1]) and not is_dead(site)

    def _outlives_pass(self, run: Run) -> bool:
        if has_own_graph(self.each, run.call):
            return False
        if run.session is None or constants(run.session):
            openers = [
                call for call in self.each.calls if "Session" in (call.operand(0).name or "")
            ]
            return not any(is_a(call, (Kind.SESSION,)) for call in openers)
        return self.each.renewal(run.session) is Change.UNCHANGED

    @cached_property
    def _fetched(self) -> set[Value]:
        return {part for run in self.runs if run.fetches for part in fetched(run.fetches)}

    @cached_property
    def nodes(self) -> list[tuple[Value, Node]]:
        """The calls in a pass that add to the graph."""
        is_eager = any(call.method == "numpy" for call in self.each.calls)
        found = []
        for call in self.each.calls:
            is_fetched = call in self._fetched
            node = node_of(call) or node_by_use(call, is_fetched)
            if node and (is_fetched or not is_eager):
                found.append((call, node))
        return found

    @cached_property
    def builds_stage(self) -> bool:
        """Whether a pass makes variables or placeholders, and then has a session loop of its own."""
        inner = [run.call for run in self.runs if self._is_in_inner_loop(run.call)]
        return bool(inner) and any(
            node.op.name in tensorflow.STAGE_MAKERS
            or (node.op.distinct and "layers" in node.op.name)
            for call, node in self.nodes
            if not is_dead(call) and not self.each.memoises(call)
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
        return any(not self._exclude_each_other(site, run.call) for run in self.runs)

    def _exclude_each_other(self, one: Value, other: Value) -> bool:
        """Whether they lie in different targets of one call, or arms of a test that never changes."""
        targets = {v.frame.entry.call: v.body for v in self.loop.path(one)[:-1] if v.frame.entry}
        for value in self.loop.path(other)[:-1]:
            if (
                value.frame.entry
                and targets.get(value.frame.entry.call, value.body) is not value.body
            ):
                return True
        taken = set(self.each.guards(one))
        return any(
            Guard(test, not holds) in taken
            and (tests_environment(test) or self.each.change(test) is Change.UNCHANGED)
            for test, holds in self.each.guards(other)
        )

    def needs_other_mode(self, site: Value) -> bool:
        """Whether the site runs only eagerly, or only for tensors where none is shown to come."""
        for test, holds in self.each.guards(site):
            name = test.operand(0).name if test.tag == Tag.CALL else None
            if name == "isinstance" and "Tensor" in (test.operand(-1).name or ""):
                name = "is_tensor"
            if (
                holds
                and name == "is_tensor"
                and not any(is_a(v, GRAPH_VALUES) for v in test.operands[1:2])
            ):
                return True
            if holds and name == "executing_eagerly":
                return True
        return False

    def assembles(self, site: Value) -> bool:
        """Whether the site adds a part to a tensor that is put together for use after its loop.

        The runs then only look things up: none repeats a step.
        """
        if site in self._fetched or any(map(self._is_step, self.runs)):
            return False
        loops = [loop for value in self.loop.path(site) for loop in loops_around(value)]
        return any(_gathers_tensors(loop) and not self._runs_own_ops(loop) for loop in loops)

    def _is_step(self, run: Run) -> bool:
        is_fed = len(run.call.inputs) > (
            2 if run.session and run.session is run.call.receiver else 1
        )
        return is_fed or bool(run.fetches and self.each.renewal(run.fetches) is Change.UNCHANGED)

    def _runs_own_ops(self, loop: Loop) -> bool:
        parts = [
            part
            for run in self.runs
            if run.fetches and loop.path(run.call)
            for part in fetched(run.fetches)
        ]
        return any(o.site and loop.path(o.site) for part in parts for o in made(part, GRAPH_VALUES))

    def is_per_variable(self, node: Node) -> bool:
        """Whether the loop goes over variables, so that each gets its node once."""
        iterable = self.loop.iterable
        if iterable and any(_are_variables(part) for part in _sources(iterable)):
            return True
        assigns = node.op.name in tensorflow.ASSIGNMENTS or "variable" in node.op.name
        target = node.receiver or node.arguments.get(0, "ref", "var_list")
        return assigns and target is not None and self.loop in self.each.causes(target)


def _gathers_tensors(loop: Loop) -> bool:
    """Whether the loop sums tensors up, or is a comprehension of them."""
    frame = loop.frame
    sums = [
        v
        for v in frame.tagged(Tag.CARRIED)
        if loop.path(v) and any(r.is_op("+") for r in v.readers)
    ]
    added = [call.operand(-1) for call in loop.calls if call.method == "append"]
    listed = [g.operand(-1) for g in frame.tagged(Tag.GATHER) if g.index == loop.end]
    return any(is_a(value, GRAPH_VALUES) for value in (*sums, *added, *listed))


def _sources(iterable: Value) -> Iterator[Value]:
    yield iterable
    if iterable.tag == Tag.CALL and iterable.operand(0).name in ("zip", "enumerate", "tqdm"):
        for source in iterable.arguments.positional:
            yield from _sources(source)


def _are_variables(value: Value) -> bool:
    return bool(made(value, (Kind.VARIABLES,))) or any(
        kind_of(element) is Kind.VARIABLE for element in elements_of(value)
    )
