"""Count the nodes that are added to a graph after a session has run it.

At a line that adds nodes, `nodes` counts them, `rounds` counts the runs that followed an addition,
and `lost` holds its share of what building, extending the session and planning new fetches took.
At a line that runs a session, `calls` counts the runs.
"""

from __future__ import annotations

import weakref
from typing import Any

from .hooks import RAISED, Hook, Probe, first_module, is_loader_worker, thread
from .layout import COUNT, SECONDS
from .places import caller, is_users, stack, user_place
from .writer import MAX_VALUES, Site, clock, recorder

MAX_PLANS, MAX_STACKS = 4096, 4096
MAX_BUILD_SECONDS = 0.005
"""Between two nodes of one line, more time than this was spent on something else."""
PLANNING_PER_EXTENSION, MIN_PLANNING = 5, 0.01
"""Planning a run took 2 to 17 times as long as extending the session by the graph. This bounds it
where no run is ever repeated, so that computing cannot be told from planning."""


class Graph:
    """A graph that has been run."""

    def __init__(self) -> None:
        self.rounds = 0
        self.grown: dict[int, Site] = {}
        """The lines that have added nodes since the last run."""
        self.blamed: list[Site] = []
        self.extension = 0.0
        self.plans: set[int] = set()
        self.stacks: dict[int, tuple[int, int]] = {}
        """For each stack that adds a node: in how many rounds it did, and the last of them."""
        self.built = 0.0


class Run:
    """One session run. `extension` is the time that it took to hand new nodes to the session."""

    extension = 0.0


def _graphs() -> Any:
    if Graph not in recorder.tables:
        recorder.tables[Graph] = weakref.WeakKeyDictionary()
    return recorder.tables[Graph]


def _on_node(probe: Probe, args: Any, kwargs: Any) -> Hook:
    graph, frame = _graphs().get(args[0]), caller()
    place = graph and user_place(frame)
    if not place or is_loader_worker():
        return
    start = clock()
    if (yield) is RAISED:
        return
    end, site = clock(), recorder.site(probe.kind, probe.name, place)
    is_continued = start - graph.built < MAX_BUILD_SECONDS and id(site) in graph.grown
    site["nodes"].add(start, end)
    site["lost"].add_untimed(end - (graph.built if is_continued else start))
    site.note("ops", args[1].type)
    graph.grown[id(site)], graph.built = site, end
    rounds = _count_round(graph, frame)
    if rounds <= MAX_VALUES:
        site.note("repeats", rounds)


def _count_round(graph: Graph, frame: Any) -> int:
    """Return in how many rounds this very stack has added a node.

    One line of Keras may run and build in turn, and still do each thing only once.
    """
    stack_hash = 0
    for each in stack(frame):
        stack_hash = hash((stack_hash, each.f_code.co_filename, each.f_lineno))
        if is_users(each):
            break
    if len(graph.stacks) >= MAX_STACKS:
        graph.stacks.clear()
    count, last = graph.stacks.get(stack_hash, (0, -1))
    graph.stacks[stack_hash] = count + (last != graph.rounds), graph.rounds
    return graph.stacks[stack_hash][0]


def _on_extension(probe: Probe, args: Any, kwargs: Any) -> Hook:
    run, start = thread.run, clock()
    if run:
        yield
        run.extension += clock() - start


def _on_run(probe: Probe, args: Any, kwargs: Any) -> Hook:
    targets, fetches, feeds = args[2:5]
    plan = hash((id(args[0]), len(feeds), *map(id, targets), *map(id, fetches)))
    return _watch_run(probe, args[0], plan)


def _on_callable(probe: Probe, args: Any, kwargs: Any) -> Hook:
    return _watch_run(probe, args[0]._session, id(args[0]))


def _watch_run(probe: Probe, session: Any, plan: int) -> Hook:
    place, graphs = user_place(caller()), _graphs()
    graph = graphs.get(session.graph) or graphs.setdefault(session.graph, Graph())
    grown, graph.grown, run = list(graph.grown.values()), {}, Run()
    thread.run = run if grown else None
    start = clock()
    try:
        yield
    finally:
        thread.run = None
    end, is_new = clock(), plan not in graph.plans
    if len(graph.plans) >= MAX_PLANS:
        graph.plans.clear()
    graph.plans.add(plan)
    if grown:
        graph.rounds += 1
        graph.blamed, graph.extension = grown, run.extension
        for site in grown:
            site["rounds"].add(start, end)
    lost, rest = run.extension, end - start - run.extension
    if place:
        site = recorder.site(probe.kind, probe.name, place)
        site["calls"].add(start, end)
        if is_new:
            lost += _planning(rest, site, graph)
        else:
            site["steady"].add_untimed(rest)
    for site in graph.blamed if lost else ():
        site["lost"].add_untimed(lost / len(graph.blamed))


def _planning(seconds: float, site: Site, graph: Graph) -> float:
    """Estimate how much of a run with new fetches went into planning it."""
    steady = site["steady"].numbers
    if steady[COUNT]:
        return max(seconds - steady[SECONDS] / steady[COUNT], 0.0)
    return min(seconds, MIN_PLANNING + PLANNING_PER_EXTENSION * graph.extension)


def attach(probe: Probe) -> None:
    session = first_module("tensorflow.python.client.session").BaseSession
    graph = first_module("tensorflow.python.framework.ops").Graph
    probe.wrap(graph, "_create_op_helper", _on_node)
    probe.wrap(session, "_extend_graph", _on_extension)
    probe.wrap(session, "_do_run", _on_run)
    probe.wrap(session._Callable, "__call__", _on_callable)
