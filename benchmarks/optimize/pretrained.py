"""Optimise pretrained models with one command each, in float32 on one thread, and print a table.

The command itself times eager PyTorch, a plain ONNX export and frozen TorchScript in turns with
its result, and torch.compile too for the models that have a target. Exits with 1 if one is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODELS = {
    "microsoft/resnet-50": "Convolutional",
    "sentence-transformers/all-MiniLM-L6-v2": "Text encoder",
    "google/vit-base-patch16-224": "Vision transformer",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "Classifier",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "Cross-encoder",
    "distilbert/distilgpt2": "Decoder",
}
REQUIRED = {"microsoft/resnet-50": 1.6, "sentence-transformers/all-MiniLM-L6-v2": 1.5}
"""At batch 1."""
NOISE = 1.1


def optimize(name: str, folder: Path, compiles: bool) -> dict:
    command = [sys.executable, "-m", "tensortune", "optimize", f"hf:{name}", "-o", str(folder)]
    command += "--threads 1 --batch-size 1 --batch-size 8 --format json".split()
    done = subprocess.run([*command, *["--compile"] * compiles], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def gains(trial: dict) -> list[float]:
    return [timing["speedup"] for timing in trial["timings"]]


def shown(trial: dict) -> str:
    return " / ".join(f"{gain:.2f}" for gain in gains(trial)) or trial["status"]


def misses(name: str, result: dict, others: list[dict]) -> list[str]:
    found = [
        f"{other['name']} is faster, and the report does not say so"
        for other in others
        if any(
            theirs > NOISE * ours for ours, theirs in zip(gains(result), gains(other), strict=True)
        )
        and not other["beats_result"]
    ]
    if gains(result)[0] < REQUIRED.get(name, 0):
        found.append(f"{REQUIRED[name]} is required at batch 1")
    return found


def measure(name: str, folder: Path, compiles: bool) -> bool:
    start = time.monotonic()
    report = optimize(name, folder, compiles)
    original, candidates = report["original"], report["candidates"]
    result = original if report["chosen"] is None else candidates[report["chosen"]]
    eager = " / ".join(f"{each['p50_seconds'] * 1000:.0f}" for each in original["timings"])
    cells = [f"`{name}`", MODELS[name], eager, result["name"], shown(result)]
    cells += [f"{result['error'] or 0:.0e}", f"{time.monotonic() - start:.0f}"]
    print(f"| {' | '.join(cells)} |")
    for trial in candidates:
        first = f", first run {trial['first_run_seconds']:.2g} s" if trial["timings"] else ""
        print(f"    {trial['name']} ({trial['target']}): {shown(trial)}{first}")
    missed = misses(name, result, [each for each in candidates if each["status"] == "verified"])
    print(*(f"    MISSED: {miss}" for miss in missed), sep="\n", flush=True)
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    options = parser.parse_args()
    print("| Model | Kind | Eager, ms | Result | Speed-up | Error | Took, s |")
    results = []
    for name in options.model or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure(name, Path(folder), name in REQUIRED and not options.no_compile))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
