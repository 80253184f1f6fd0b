"""Optimise the Keras export of Wide & Deep for each request size, and time it on one thread.

The stock SavedModel, the result and the bare MLP take turns. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.bench.latency import time_in_turns
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.runtimes.client import Runner, runtime_of

MODEL = runpy.run_path(str(Path(__file__).parents[1] / "models" / "wide_deep.py"))
REQUIRED = {64: 2.5, 512: 1.5, 4096: 1.5}
HOPED_FOR = {64: 5.0, 512: 2.1, 4096: 1.7}
LARGEST_SHARE = 0.1
FEATURES = len(MODEL["NUMERIC"]) + sum(
    size or buckets for _, buckets, size, _ in MODEL["CATEGORICAL"].values()
)
ONE_THREAD = dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "ORT_INTRA_OP_NUM_THREADS"), "1")


def tensortune(*arguments: object) -> dict:
    command = [sys.executable, "-m", "tensortune", *map(str, arguments), "--format", "json"]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def export_bare(folder: Path) -> list[Path]:
    """Write the deep part's layers alone, for each runtime."""
    tf, keras = MODEL["tf"], MODEL["keras"]
    import tf2onnx

    sizes = (FEATURES, *MODEL["HIDDEN"])
    layers = [keras.layers.Dense(n, "relu", input_dim=m) for m, n in pairwise(sizes)]
    model = keras.Sequential([*layers, keras.layers.Dense(1, "sigmoid")])
    model.set_weights([np.random.normal(0, 0.03, each.shape) for each in model.get_weights()])
    signature = [tf.TensorSpec((None, FEATURES), name="features")]
    function = tf.function(lambda features: model(features), input_signature=signature)
    paths = [folder / "bare", folder / "bare.onnx"]
    tf.saved_model.save(model, paths[0], function)
    tf2onnx.convert.from_function(function, signature, output_path=str(paths[1]))
    return paths


def sample(items: int, seed: int) -> dict[str, np.ndarray]:
    """Each model takes its own inputs from it."""
    arrays = {n: a[np.arange(items) % len(a)] for n, a in MODEL["request"](items, seed).items()}
    return arrays | {"features": np.random.default_rng(seed).random((items, FEATURES), "float32")}


def largest_step(model: Path, items: int, folder: Path) -> tuple[str, float]:
    """Return the operator whose nodes together take longest, but for products, and its share."""
    np.savez(inputs := folder / "inputs.npz", **MODEL["request"](items))
    operators = tensortune("graph", model, "--profile", "--inputs", inputs)["profile"]["operators"]
    others = [each for each in operators if not any(p in each["name"] for p in ("MatMul", "Gemm"))]
    largest = max(others, key=lambda each: each["seconds"])
    return largest["name"], largest["seconds"] / sum(each["seconds"] for each in operators)


def measure(stock: Path, bare: list[Path], items: int, folder: Path) -> bool:
    tuned = folder / str(items)
    tuning = ("--per-request", "req_*", "--batch-size", items, "--threads", 1)
    tensortune("optimize", stock, "-o", tuned, *tuning, "--tolerance", 1e-5)
    with ExitStack() as stack:
        artifacts = [open_artifact(path, InputOptions()) for path in (stock, tuned, *bare)]
        runners = [stack.enter_context(Runner(each, 1, None)) for each in artifacts]
        speeds = time_in_turns(runners, [sample(items, seed) for seed in range(4)], items)
    before, after, *layers = (speeds[runner] for runner in runners)
    gain, (step, share) = after.speedup, largest_step(tuned, items, folder)
    is_met = gain.value >= REQUIRED[items]
    print(
        f"{items:5} items: stock {before.p50 * 1000:.2f} ms, "
        f"on {runtime_of(artifacts[1]).name} {after.p50 * 1000:.2f} ms\n"
        f"  {gain.value:.2f} times as fast ({gain.low:.2f} to {gain.high:.2f}); required "
        f"{REQUIRED[items]}, hoped for {HOPED_FOR[items]}{'' if is_met else ': MISSED'}\n"
        f"  bare MLP: {layers[0].speedup.value:.2f} times on tensorflow, "
        f"{layers[1].speedup.value:.2f} on onnx\n"
        f"  largest step outside the matrix products: {step}, {share:.1%}; "
        f"hoped for {LARGEST_SHARE:.0%}",
        flush=True,
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="the export, if there is one already")
    parser.add_argument("--items", type=int, action="append", choices=REQUIRED)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not (stock := options.model):
            MODEL["keras"].utils.set_random_seed(0)
            MODEL["export_keras"](str(stock := folder / "stock"))
        bare = export_bare(folder)
        results = [measure(stock, bare, items, folder) for items in options.items or REQUIRED]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
