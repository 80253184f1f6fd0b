"""Run a model's profiler, and attribute its times to nodes, operators and name scopes."""

from collections import defaultdict
from collections.abc import Iterable

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import call_in_child, require
from tensortune.core.results.graph import Profile, Timed
from tensortune.graph.analyses.totals import scope_names
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model, Node
from tensortune.graph.profiling.feeds import feeds
from tensortune.graph.profiling.timings import Job, Timings

PROFILERS = {
    "saved_model": ("tf_session", "tensorflow"),
    "graphdef": ("tf_session", "tensorflow"),
    "onnx": ("onnx_runtime", "onnxruntime"),
    "torchscript": ("torch_script", "torch"),
    "pt2": ("torch_export", "torch"),
    "tfjs": ("tfjs",),
}
"""Each format's module, and the packages that it needs."""
MIN_MAPPED = 0.5
"""With less of the time put down to nodes, their shares would mislead."""


def profile(model: Model, given: InputOptions) -> tuple[Profile, dict[Node, float]]:
    """Return the profile, and each node's seconds if most of the time could be attributed."""
    timings = _measure(model, given)
    nodes = [node for graph in model.graph.graphs() for node in graph.nodes]
    named = {tensor.name: node for node in nodes for tensor in node.outputs}
    named |= {node.name: node for node in nodes}
    seconds: dict[Node, float] = defaultdict(float)
    scopes = []
    for timing in timings.nodes:
        if node := named.get(timing.name):
            seconds[node] += timing.seconds
        scopes.append((node.scope if node else timing.scope, timing.seconds))
    names = scope_names(scopes)
    result = Profile(
        timings.runtime,
        timings.seconds,
        timings.runs,
        operators=_added((timing.op, timing.seconds) for timing in timings.nodes),
        blocks=_added((names[scope], each) for scope, each in scopes),
    )
    is_mapped = sum(seconds.values()) >= MIN_MAPPED * sum(each for _, each in scopes) > 0
    return result, dict(seconds) if is_mapped else {}


def _measure(model: Model, given: InputOptions) -> Timings:
    module, *packages = PROFILERS[model.format]
    require("--profile", *packages)
    tensors = {port.name: port.tensor.name for port in model.inputs}
    fetches = tuple(port.tensor.name for port in model.outputs)
    dtypes = {port.name: port.tensor.dtype for port in model.inputs}
    values = feeds(model, given)
    job = Job(model.path, model.format, model.signature, values, tensors, fetches, dtypes)
    failure = f"{model.path} did not run"
    try:
        timings: Timings = call_in_child(failure, f"{__package__}.{module}", "measure", job)
    except UsageError as error:
        if str(error).startswith(failure) and tensors.keys() - given.sample.keys():
            hint = "If the made-up inputs are to blame, give others with --inputs or --input."
            raise UsageError(f"{str(error).rstrip('.')}. {hint}") from error
        raise
    return timings


def _added(times: Iterable[tuple[str, float]]) -> tuple[Timed, ...]:
    groups = defaultdict(list)
    for name, seconds in times:
        groups[name].append(seconds)
    found = (Timed(name, len(each), sum(each)) for name, each in groups.items())
    return tuple(sorted(found, key=lambda timed: -timed.seconds))
