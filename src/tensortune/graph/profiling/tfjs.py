"""Time a TensorFlow.js graph model's nodes on WebGL, in headless Chromium."""

from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.browser.chromium import PageError, find_chromium, run_task
from tensortune.core.process.browser.graph_models import Files, feed, model_files, runtime_of
from tensortune.core.process.browser.tensorflow_js import find_tensorflow_js
from tensortune.graph.profiling.timings import (
    ENOUGH_SECONDS,
    MAX_RUNS,
    MIN_RUNS,
    WARM_UP_RUNS,
    Job,
    Timing,
    Timings,
)

TASK = Path(__file__).with_suffix(".js")


def measure(job: Job) -> Timings:
    chromium = find_chromium("Profiling a TensorFlow.js model")
    files: Files = dict(model_files(job.path))
    feeds = [feed(job.tensors[name], array, files) for name, array in job.feeds.items()]
    runs = {"warmUp": WARM_UP_RUNS, "fewest": MIN_RUNS, "most": MAX_RUNS}
    argument = {"feeds": feeds, "fetches": job.fetches, "enough": ENOUGH_SECONDS, **runs}
    library = find_tensorflow_js(job.path)
    try:
        found = run_task(chromium, TASK, argument, library.scripts, files)
    except PageError as error:
        raise UsageError(f"{job.path} did not run: {error}") from error
    nodes = tuple(Timing(**each) for each in found["nodes"])
    return Timings(runtime_of(found, library), found["seconds"], found["runs"], nodes)
