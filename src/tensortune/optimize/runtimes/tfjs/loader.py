"""Run a TensorFlow.js graph model on WebGL, in headless Chromium."""

import base64
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

import numpy as np

from tensortune.core.process.browser.chromium import find_chromium, opened_page
from tensortune.core.process.browser.graph_models import (
    Files,
    feed,
    has_plan,
    model_files,
    runtime_of,
)
from tensortune.core.process.browser.tensorflow_js import find_tensorflow_js
from tensortune.core.process.worker import until_exit
from tensortune.graph.inputs import Array
from tensortune.optimize.runtimes.worker import Feeds, Loaded, Run
from tensortune.optimize.types import Artifact


def load(artifact: Artifact, threads: int | None) -> Loaded:
    """Open the model in a page.

    The settings may hold TensorFlow.js's `flags`, and Chromium's `switches`.
    """
    chromium = find_chromium("Running a TensorFlow.js model")
    library, own = find_tensorflow_js(artifact.path), _files_of(artifact.path)
    setup = {"hasLoader": "loader.js" in own, "flags": artifact.settings.get("flags", {})}
    switches = cast(Sequence[str], artifact.settings.get("switches", ()))
    files: Files = dict(own)

    def page(task: str) -> AbstractContextManager[Callable[[object], Any]]:
        return opened_page(
            chromium, Path(__file__).with_name(task), library.scripts, files, switches
        )

    def question(feeds: Feeds) -> dict[str, object]:
        described = [feed(artifact.tensors[name], array, files) for name, array in feeds.items()]
        return {"feeds": described, "fetches": artifact.fetches}

    def start_anew(feeds: Feeds, steady_runs: int, counts_reads: bool) -> dict[str, Any]:
        how = {"setup": setup, "steadyRuns": steady_runs, "countsReads": counts_reads}
        with page("tfjs_start.js") as ask_once:
            size = sum(path.stat().st_size for path in own.values())
            return {**ask_once(question(feeds) | how), "bytes": size}

    ask = until_exit.enter_context(page("tfjs.js"))
    about, spent = ask({"setup": setup}), 0.0

    def bind(feeds: Feeds) -> Run:
        number = ask(question(feeds))

        def run() -> Sequence[Array]:
            nonlocal spent
            answer = ask({"run": number})
            spent += answer["seconds"]
            return list(map(_decoded, answer["outputs"]))

        return run

    return Loaded(runtime_of(about, library), bind, lambda: spent, start_anew)


def _files_of(model: Path) -> dict[str, Path]:
    """Return the files that the page may load.

    A result of `optimize` runs through the loader beside it.
    """
    loader = model.with_name("loader.js")
    is_result = has_plan(model)
    return model_files(model) | ({"loader.js": loader} if is_result and loader.is_file() else {})


def _decoded(output: dict[str, Any]) -> Array:
    if output["dtype"] == "string":
        return np.array(output["texts"], object).reshape(output["shape"])
    return np.frombuffer(base64.b64decode(output["bytes"]), output["dtype"]).reshape(
        output["shape"]
    )
