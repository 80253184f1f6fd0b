"""Time a TensorFlow.js graph model's nodes on WebGL, in headless Chromium."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from tensortune.core.browser.chromium import PageError, find_chromium, run_task
from tensortune.core.browser.tensorflow_js import find_tensorflow_js
from tensortune.core.errors import UsageError
from tensortune.graph.inputs import Array
from tensortune.graph.profiling.timings import (
    ENOUGH_SECONDS,
    FEWEST_RUNS,
    MOST_RUNS,
    WARM_UP_RUNS,
    Job,
    Timing,
    Timings,
)

TASK = Path(__file__).with_suffix(".js")
DTYPES = {"f": "float32", "i": "int32", "u": "int32", "b": "bool"}
"""By NumPy's kinds. TensorFlow.js has no wider or narrower numbers."""
SOFTWARE = re.compile("SwiftShader|llvmpipe|softpipe|Software|Basic Render")


def measure(job: Job) -> Timings:
    chromium = find_chromium("Profiling a TensorFlow.js model")
    files: dict[str, Path | bytes] = {"model.json": job.path}
    # The reader has refused shards that are missing, or lie outside the folder.
    for group in json.loads(job.path.read_bytes()).get("weightsManifest") or ():
        files |= {f"weights/{name}": job.path.parent / name for name in group["paths"]}
    feeds = [_feed(job.tensors[name], array, files) for name, array in job.feeds.items()]
    runs = {"warmUp": WARM_UP_RUNS, "fewest": FEWEST_RUNS, "most": MOST_RUNS}
    argument = {"feeds": feeds, "fetches": job.fetches, "enough": ENOUGH_SECONDS, **runs}
    library = find_tensorflow_js(job.path)
    try:
        found = run_task(chromium, TASK, argument, library.scripts, files)
    except PageError as error:
        raise UsageError(f"{job.path} did not run: {error}") from error
    device = f"WebGL ({found['renderer']})"
    if software := SOFTWARE.search(found["renderer"]):
        device = f"software WebGL ({software[0]}), which does not predict a GPU"
    runtime = f"TensorFlow.js {found['version']} ({library.source})"
    runtime += f" in Chromium {found['browser']} on {device}"
    nodes = tuple(Timing(**each) for each in found["nodes"])
    return Timings(runtime, found["seconds"], found["runs"], nodes)


def _feed(name: str, array: Array, files: dict[str, Path | bytes]) -> dict[str, Any]:
    feed = {"name": name, "shape": array.shape}
    if array.dtype.kind in "SUO":
        texts = [list(each if isinstance(each, bytes) else each.encode()) for each in array.flat]
        return feed | {"dtype": "string", "texts": texts}
    dtype = DTYPES.get(array.dtype.kind)
    if dtype is None or (dtype == "int32" and not np.array_equal(array, array.astype(dtype))):
        raise UsageError(f"TensorFlow.js cannot hold the {array.dtype} values of input {name}.")
    file = f"feeds/{len(files)}"
    files[file] = array.astype(dtype).tobytes()
    return feed | {"dtype": dtype, "file": file}
