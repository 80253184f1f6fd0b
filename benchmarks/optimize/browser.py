"""Time MobileNetV2 in Chromium: stock, with the stock uniforms flag, and with each measure added.

Every start has a new browser. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.bench import cold_start
from tensortune.optimize.bench.latency import time_in_turns
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.targets.tfjs.pipeline import Measure, build
from tensortune.optimize.targets.tfjs.plan import NAMES
from tensortune.optimize.types import BuildContext

MODEL = Path(__file__).parents[1] / "models" / "mobilenet_v2_tfjs"
SAMPLE = {"x": np.sin(0.37 * np.arange(96 * 96 * 3)).astype("float32").reshape(1, 96, 96, 3)}
UNIFORMS = {"flags": {"WEBGL_USE_SHAPES_UNIFORMS": True}}
JITLESS = {"switches": ["--js-flags=--jitless"]}
MAX_PROGRAMS, LARGEST_ERROR, REQUIRED_START = 32, 1e-4, 2.5
JITLESS_RUNS = 9


def jitless_seconds(artifact) -> float:
    with Runner(replace(artifact, settings={**artifact.settings, **JITLESS}), None, None) as runner:
        return median(runner.start_anew(SAMPLE, JITLESS_RUNS, False)["scripts"])


def models(folder: Path) -> dict:
    stock = open_artifact(MODEL, InputOptions())
    found = {"stock": stock, "stock, uniforms flag": replace(stock, settings=UNIFORMS)}
    for name, measure in zip(NAMES, Measure, strict=True):
        (own := folder / measure.name).mkdir()
        build(own, BuildContext([SAMPLE]), stock, measure)
        found[name] = open_artifact(own, InputOptions())
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="how many starts of each model")
    cold_start.MIN_ROUNDS = cold_start.MAX_ROUNDS = parser.parse_args().rounds
    expected = np.fromfile(MODEL / "expected_output.bin", "float32")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        artifacts = models(Path(folder))
        runners = [stack.enter_context(Runner(each, None, None)) for each in artifacts.values()]
        errors = [np.abs(runner.run(SAMPLE)["output_0"] - expected).max() for runner in runners]
        speeds = time_in_turns(runners, [SAMPLE], 1)
        starts = cold_start.time_starts(runners, SAMPLE, lambda message: None)
        scripts = list(map(jitless_seconds, artifacts.values()))
    stock, result = starts[runners[0]], starts[runners[-1]]
    print(runners[0].runtime)
    print("| Model | Load + first | Share | Steady | Programs | Draws | Reads | Jitless | Error |")
    left = 1.0
    for name, runner, script, error in zip(artifacts, runners, scripts, errors, strict=True):
        start, speed, share = starts[runner], speeds[runner], ""
        if name in NAMES:  # Of all the time that is saved.
            saved, left = left - 1 / start.speedup.value, 1 / start.speedup.value
            share = f"{saved / (1 - 1 / result.speedup.value):.0%}"
        print(
            f"| {name} | {median(start.rounds):.2f} s, {start.speedup.value:.1f}x | {share} "
            f"| {speed.p50 * 1000:.0f} ms, {speed.speedup.value:.2f}x | {start.programs} "
            f"| {start.first_draws}, {start.draws} | {start.texture_reads / 1e6:.1f} M "
            f"| {script * 1000:.1f} ms | {error:.0e} |"
        )
    targets = {
        f"an error within {LARGEST_ERROR}": errors[-1] <= LARGEST_ERROR,
        f"at most {MAX_PROGRAMS} programs": result.programs <= MAX_PROGRAMS,
        f"a start {REQUIRED_START} times as fast": result.speedup.value >= REQUIRED_START,
        "steady inference no slower": speeds[runners[-1]].speedup.change != "slower",
        "fewer draws": result.draws < stock.draws,
    }
    print(
        *(f"{'Met' if is_met else 'MISSED'}: {name}" for name, is_met in targets.items()), sep="\n"
    )
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
