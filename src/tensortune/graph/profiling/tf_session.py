"""Time the nodes of a SavedModel or a frozen graph, by the step statistics of a session."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import Any

import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from tensortune.graph.profiling.timings import Job, Timing, Timings, time_runs

v1 = tf.compat.v1
MOST_TRACED_RUNS = 15
"""Tracing a large graph takes many times as long as running it."""
LABEL = re.compile(r" = (\w+)\(")
EXECUTORS_OWN = ("_Arg", "_Retval", "_SOURCE", "_SINK")
RUNS_FUNCTIONS = re.compile(r"(Stateless)?(If|While|Case)|(Stateful)?PartitionedCall")
SCAFFOLDING = (
    r"enter|merge|switch|next_iteration|exit|LoopCond|loop_\w+|input|output|switch_pred"
    r"|branch_\w+|pivot_\w+|(input|output)_control_node"
)
PART = r"/(?:body|cond|then|else|branch\d+)/_\d+"
RENAMINGS = (
    (r"ArithmeticOptimizer/[A-Za-z]+_", ""),
    (rf"^(?:Func/)?(.+?)(?:{PART})?/(?:{SCAFFOLDING})/_\d+$", r"\1"),
    (r"/cond/_\d+/", "/condition/"),
    (r"/(body|then|else|branch\d+)/_\d+/", r"/\1/"),
)
"""They undo Grappler's prefixes, and give a lowered branch or loop its scaffolding."""


def measure(job: Job) -> Timings:
    with tf.Graph().as_default() as graph, v1.Session() as session:
        if job.format == "saved_model":
            _load_saved_model(session, job.path)
        else:
            tf.import_graph_def(_graph_def(job.path), name="")
        feeds = {job.tensors[name]: values for name, values in job.feeds.items()}
        seconds, runs = time_runs(lambda: session.run(job.fetches, feeds))
        options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
        traces = []
        for _ in range(runs := min(runs, MOST_TRACED_RUNS)):
            session.run(job.fetches, feeds, options, metadata := v1.RunMetadata())
            traces.append(_own_nanoseconds(metadata.step_stats))
        written = {op.name for op in graph.get_operations()}
    nodes = tuple(
        Timing(view_name(name, written), op, median(each[name, op] for each in traces) / 1e9)
        for name, op in dict.fromkeys(key for trace in traces for key in trace)
    )
    return Timings(f"TensorFlow {tf.__version__}", seconds, runs, nodes)


def _load_saved_model(session: Any, folder: Path) -> None:
    """The reader takes the same graph."""
    tags = [meta.meta_info_def.tags for meta in parse_saved_model(str(folder)).meta_graphs]
    serving = min(tags, key=lambda each: ("serve" not in each, len(each)))
    v1.saved_model.load(session, list(serving), str(folder))


def _graph_def(path: Path) -> Any:
    data = path.read_bytes()
    with suppress(DecodeError):
        if (graph := v1.GraphDef.FromString(data)).node:
            return graph
    return text_format.Parse(data.decode("utf-8-sig"), v1.GraphDef(), allow_unknown_field=True)


def _events(step: Any) -> Iterator[tuple[int, int, str, str]]:
    for node in (node for device in step.dev_stats for node in device.node_stats):
        label = LABEL.search(node.timeline_label)
        if label and label[1] not in EXECUTORS_OWN and node.node_name not in EXECUTORS_OWN:
            start = node.all_start_nanos + node.op_start_rel_nanos
            yield start, node.op_end_rel_nanos - node.op_start_rel_nanos, node.node_name, label[1]


def _own_nanoseconds(step: Any) -> Counter[tuple[str, str]]:
    """A node that runs functions is given only the time in which no other node ran."""
    events = sorted(_events(step))
    leaves = [event for event in events if not RUNS_FUNCTIONS.fullmatch(event[3])]
    starts, sums = [leaf[0] for leaf in leaves], [0, *accumulate(leaf[1] for leaf in leaves)]
    times: Counter[tuple[str, str]] = Counter()
    outer_end = 0
    for start, length, name, op in events:
        if RUNS_FUNCTIONS.fullmatch(op):
            if start < outer_end:
                continue
            outer_end = start + length
            length -= sums[bisect_left(starts, outer_end)] - sums[bisect_left(starts, start)]
        times[name, op] += max(0, length)
    return times


def view_name(name: str, written: Container[str]) -> str:
    for pattern, replacement in RENAMINGS:
        name = name if name in written else re.sub(pattern, replacement, name)
    return name
