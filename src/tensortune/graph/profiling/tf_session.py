"""Time the nodes of a SavedModel or a frozen graph, by the step statistics of a session."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import zip_longest
from statistics import median
from typing import Any, NamedTuple

import tensorflow as tf

from tensortune.graph.loaders.tensorflow import frozen_graph, load_saved_model
from tensortune.graph.profiling.timings import Job, Timing, Timings, time_runs

v1 = tf.compat.v1
MAX_TRACED_RUNS = 15
"""Tracing a large graph takes many times as long as running it."""
LABEL = re.compile(r" = (\w+)\(")
EXECUTORS_OWN = ("_Arg", "_Retval", "_SOURCE", "_SINK")
RUNS_FUNCTIONS = re.compile(r"(Stateless)?(If|While|Case)|(Stateful)?PartitionedCall")
SCAFFOLDING = (
    r"enter|merge|switch|next_iteration|exit|LoopCond|loop_\w+|input|output|switch_pred"
    r"|branch_\w+|pivot_\w+|(input|output)_control_node"
)
SUBGRAPH = r"/(?:body|cond|then|else|branch\d+)/_\d+"
RENAMINGS = (
    (r"ArithmeticOptimizer/[A-Za-z]+_", ""),
    (rf"^(?:Func/)?(.+?)(?:{SUBGRAPH})?/(?:{SCAFFOLDING})/_\d+$", r"\1"),
    (r"/cond/_\d+/", "/condition/"),
    (r"/(body|then|else|branch\d+)/_\d+/", r"/\1/"),
)
"""They undo Grappler's prefixes, and give a lowered branch or loop its scaffolding."""


class Event(NamedTuple):
    start: int
    end: int
    name: str
    op: str


def measure(job: Job) -> Timings:
    with tf.Graph().as_default() as graph, v1.Session() as session:
        if job.format == "saved_model":
            load_saved_model(session, job.path)
        else:
            tf.import_graph_def(frozen_graph(job.path), name="")
        feeds = {job.tensors[name]: values for name, values in job.feeds.items()}
        seconds, runs = time_runs(lambda: session.run(job.fetches, feeds))
        written = {op.name for op in graph.get_operations()}
        rename = cache(lambda name: name if name in written else _ir_name(name))
        # One node at a time, so that what runs during a call belongs to it.
        options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE, inter_op_thread_pool=-1)
        traces = []
        for _ in range(runs := min(runs, MAX_TRACED_RUNS)):
            session.run(job.fetches, feeds, options, metadata := v1.RunMetadata())
            traces.append(_own_nanoseconds(sorted(_events(metadata.step_stats)), rename))
    nodes = tuple(
        Timing(name, op, median(each[name, op] for each in traces) / 1e9)
        for name, op in dict.fromkeys(key for trace in traces for key in trace)
    )
    return Timings(f"TensorFlow {tf.__version__}", seconds, runs, nodes)


def _events(step: Any) -> Iterator[Event]:
    for node in (node for device in step.dev_stats for node in device.node_stats):
        label = LABEL.search(node.timeline_label)
        if label and label[1] not in EXECUTORS_OWN and node.node_name not in EXECUTORS_OWN:
            start = node.all_start_nanos
            span = start + node.op_start_rel_nanos, start + node.op_end_rel_nanos
            yield Event(*span, node.node_name, label[1])


def _own_nanoseconds(events: list[Event], rename: Callable[[str], str]) -> Counter[tuple[str, str]]:
    """Add up the time of each node and operator, without that of the functions it runs.

    TensorFlow leaves some functions whole, such as tf-keras's LSTM, and names their nodes bare.
    Those of a call get its name before theirs. Those of a branch or a loop get its name alone.
    """
    times: Counter[tuple[str, str]] = Counter()
    around: list[Event] = []
    for event, following in zip_longest(events, events[1:]):
        around = [each for each in around if each.end > event.start]
        name = rename(event.name)
        if around:
            name = f"{around[-1].name}/{name}" if "Call" in around[-1].op else around[-1].name
        if RUNS_FUNCTIONS.fullmatch(event.op) and following and following.start < event.end:
            is_named = not around or "Call" in around[-1].op
            around.append(event._replace(name=name, op=event.op if is_named else ""))
        else:
            times[name, event.op] += event.end - event.start
    return times


def _ir_name(name: str) -> str:
    for pattern, replacement in RENAMINGS:
        name = re.sub(pattern, replacement, name)
    return name
