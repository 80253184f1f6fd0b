"""Profiles of TensorFlow.js models in a real Chromium, and the plumbing around them."""

import json
import shutil
import urllib.error
import urllib.request

import numpy as np
import pytest

from tensortune.core.errors import UsageError
from tensortune.core.process.browser.chromium import PageError, find_chromium, run_task
from tensortune.core.process.browser.server import Outcomes, serving
from tensortune.core.process.browser.tensorflow_js import find_tensorflow_js
from tensortune.graph.profiling.tfjs import measure
from tensortune.graph.profiling.timings import Job

SIZE = 384
SQUARE = np.ones((SIZE, SIZE), "float32")


def node(name, op, *inputs, **attributes):
    return {"name": name, "op": op, "input": list(inputs), "attr": attributes}


def placeholder(name, dtype="DT_FLOAT"):
    return node(name, "Placeholder", dtype={"type": dtype})


def job(folder, nodes, feeds, fetches, functions=()):
    weight = {"name": "w", "shape": [SIZE, SIZE], "dtype": "float32"}
    (folder / "shard #1.bin").write_bytes(SQUARE.tobytes())
    topology = {"node": [node("w", "Const"), *nodes], "library": {"function": list(functions)}}
    model = {
        "format": "graph-model",
        "modelTopology": topology | {"versions": {}},
        "weightsManifest": [{"paths": ["shard #1.bin"], "weights": [weight]}],
    }
    (folder / "model.json").write_text(json.dumps(model))
    tensors = {name: f"{name}:0" for name in feeds}
    return Job(folder / "model.json", "tfjs", None, feeds, tensors, fetches)


@pytest.mark.browser
def test_a_nodes_time_includes_its_work_on_the_gpu(folder, cached_tensorflow_js):
    nodes = [
        placeholder("x"),
        node("dense/MatMul", "MatMul", "x", "w"),
        node("dense/Relu", "Relu", "dense/MatMul"),
        node("y", "Identity", "dense/Relu"),
    ]
    timings = measure(job(folder, nodes, {"x": SQUARE}, ("y:0",)))
    seconds = {(each.name, each.op): each.seconds for each in timings.nodes}
    assert list(seconds) == [("dense/MatMul", "MatMul"), ("dense/Relu", "Relu"), ("y", "Identity")]
    assert max(seconds, key=seconds.get) == ("dense/MatMul", "MatMul")
    assert timings.runtime.startswith("TensorFlow.js 4.22.0 (installed with npm into ")
    assert ("software WebGL" in timings.runtime) == ("SwiftShader" in timings.runtime)
    assert timings.seconds > 0 and timings.runs >= 5


@pytest.mark.browser
def test_branches_and_other_types_on_the_users_own_copy(folder, tensorflow_js):
    own = folder / "node_modules/@tensorflow/tfjs/dist"
    own.mkdir(parents=True)
    shutil.copy(tensorflow_js, own / "tf.min.js")
    ends = {f"{end}Arg": [{"name": end, "type": "DT_FLOAT"}] for end in ("input", "output")}
    body = {
        "nodeDef": [node("square", "MatMul", "input", "input")],
        "ret": {"output": "square:product:0"},
    }
    functions = [{"signature": {"name": name, **ends}, **body} for name in ("then", "else")]
    branches = {f"{name}_branch": {"func": {"name": name}} for name in ("then", "else")}
    nodes = [
        *map(placeholder, ["flag", "ids", "words"], ["DT_BOOL", "DT_INT64", "DT_STRING"]),
        node("choice", "StatelessIf", "flag", "w", **branches),
        node("rows", "Gather", "choice", "ids"),
        node("hashes", "StringToHashBucketFast", "words", num_buckets={"i": "7"}),
    ]
    feeds = {"flag": np.array(True), "ids": np.array([1, 2]), "words": np.array([b"a", b"\xff"])}
    timings = measure(job(folder, nodes, feeds, ("rows:0", "hashes:0"), functions))
    seconds = {each.name: each.seconds for each in timings.nodes}
    assert seconds.keys() == {"choice", "choice/then/square", "rows", "hashes"}
    assert max(seconds, key=seconds.get) == "choice/then/square"
    assert "(from node_modules)" in timings.runtime


@pytest.mark.browser
def test_a_model_that_does_not_run(folder, cached_tensorflow_js):
    nodes = [placeholder("x"), node("y", "Teleport", "x")]
    with pytest.raises(UsageError, match=r"model\.json did not run: .*Teleport"):
        measure(job(folder, nodes, {"x": SQUARE}, ("y:0",)))


@pytest.mark.browser
def test_a_page_that_goes_away_is_not_waited_for(folder):
    task = "export default () => new Promise(() => setTimeout(() => window.stop(), 500));"
    (folder / "task.js").write_text(task)
    with pytest.raises(PageError, match="crashed"):
        run_task(find_chromium("This test"), folder / "task.js", None, [], {})


def test_a_browser_that_ends_at_once(folder):
    browser = folder / "browser"
    browser.write_text("#!/bin/sh\necho no display >&2\nexit 3\n")
    browser.chmod(0o755)
    with pytest.raises(PageError, match=r"status 3\. no display"):
        run_task(str(browser), folder / "task.js", None, [], {})


def test_a_missing_browser(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("CHROMIUM", "my-chrome")
    with pytest.raises(UsageError, match="CHROMIUM is set to my-chrome"):
        find_chromium("Profiling")
    monkeypatch.delenv("CHROMIUM")
    with pytest.raises(UsageError, match=r"Profiling needs Chromium.*set CHROMIUM"):
        find_chromium("Profiling")


def test_a_missing_or_failing_npm(folder, monkeypatch, cache_folder):
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(UsageError, match=r"Install Node\.js"):
        find_tensorflow_js(folder / "model.json")
    (folder / "npm").write_text('#!/bin/sh\necho "offline: $*" >&2\nexit 1\n')
    (folder / "npm").chmod(0o755)
    with pytest.raises(
        UsageError, match=r"offline: install .* --ignore-scripts .*Run `npm install"
    ):
        find_tensorflow_js(folder / "model.json")
    assert list(cache_folder.iterdir()) == []


def test_separate_packages_beside_the_model_are_found(folder):
    parts = ["core", "converter", "backend-webgl"]
    scripts = [folder / f"app/node_modules/@tensorflow/tfjs-{p}/dist/tf-{p}.min.js" for p in parts]
    for script in scripts:
        script.parent.mkdir(parents=True)
        script.touch()
    assert find_tensorflow_js(folder / "app/public/model.json").scripts == scripts


def test_the_server_gives_only_the_listed_files(folder):
    for name in ("listed", "other"):
        (folder / name).write_text(name)
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with serving({"listed": folder / "listed"}, Outcomes()) as address:
        assert address.startswith("http://127.0.0.1:")
        with fetch(f"{address}listed") as reply:
            assert reply.read() == b"listed"
        for url in (address, f"{address}other", f"{address.rsplit('/', 2)[0]}/listed"):
            with pytest.raises(urllib.error.HTTPError, match="404"):
                fetch(url)
