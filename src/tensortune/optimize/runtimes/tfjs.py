"""Run a TensorFlow.js graph model on WebGL, in headless Chromium."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tensortune.core.browser.chromium import find_chromium, opened_page
from tensortune.core.browser.graph_models import feed, model_files, runtime_of
from tensortune.core.browser.tensorflow_js import find_tensorflow_js
from tensortune.core.children import until_exit
from tensortune.graph.inputs import Array
from tensortune.optimize.models import Artifact
from tensortune.optimize.runtimes.hosting import Feeds, Loaded, Run


def load(artifact: Artifact, threads: int | None) -> Loaded:
    chromium = find_chromium("Running a TensorFlow.js model")
    library, files = find_tensorflow_js(artifact.path), model_files(artifact.path)
    task = Path(__file__).with_suffix(".js")
    ask = until_exit.enter_context(opened_page(chromium, task, library.scripts, files))
    spent = 0.0

    def bind(feeds: Feeds) -> Run:
        described = [feed(artifact.tensors[name], array, files) for name, array in feeds.items()]
        number = ask({"feeds": described, "fetches": artifact.fetches})

        def run() -> Sequence[Array]:
            nonlocal spent
            answer = ask({"run": number})
            spent += answer["seconds"]
            return list(map(_decoded, answer["outputs"]))

        return run

    return Loaded(runtime_of(ask({}), library), bind, lambda: spent)


def _decoded(output: dict[str, Any]) -> Array:
    if output["dtype"] == "string":
        return np.array(output["texts"], object).reshape(output["shape"])
    return np.frombuffer(base64.b64decode(output["bytes"]), output["dtype"]).reshape(
        output["shape"]
    )
