"""Tune Wide & Deep for a latency budget, and measure the chosen setting again in new processes.

It also gives p50, p99 and throughput of the stock model and the result, with one copy on each
core. The budget is twice the stock p50 at 512 items. Exits with 1 if the setting misses it.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from recommender import MODEL, sample, tensortune

from tensortune.core.process.cores import available_cores
from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.serving.load_test import fleet

ITEMS, SECONDS, REPEATS, PATIENCE = (64, 512, 4096), 5, 3, 600


def measured(path: Path, threads: int, copies: int, sizes) -> list:
    with fleet(0, open_artifact(path, InputOptions()), threads, copies, PATIENCE) as ready:
        return [ready.measure(copies, [sample(n, s) for s in range(4)], n, SECONDS) for n in sizes]


def shown(point) -> str:
    return f"{point.p50 * 1000:.1f}, {point.p99 * 1000:.1f} ms | {point.throughput:,.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="the export, if there is one already")
    with tempfile.TemporaryDirectory() as name:
        tuned = Path(name, "tuned")
        if not (stock := parser.parse_args().model):
            MODEL["export_keras"](str(stock := Path(name, "stock")))
        before = measured(stock, 1, available_cores(), ITEMS)
        budget = 2 * before[1].p50
        flags = [flag for items in ITEMS for flag in ("--batch-size", items)]
        flags += ["--per-request", "req_*", "--latency-budget", budget * 1000]
        report = tensortune("optimize", stock, "-o", tuned, *flags)
        after, chosen = measured(tuned, 1, available_cores(), ITEMS), report["tuning"]["chosen"]
        again = measured(
            tuned, chosen["threads"], chosen["copies"], [chosen["batch_size"]] * REPEATS
        )
    print("| Items | Stock: p50, p99 | Items/s | Result: p50, p99 | Items/s |")
    for items, old, new in zip(ITEMS, before, after, strict=True):
        print(f"| {items:,} | {shown(old)} | {shown(new)} |")
    is_kept = report["tuning"]["keeps_budget"] and all(point.p99 <= budget for point in again)
    shares = ", ".join(f"{point.p99 / budget:.2f}" for point in again)
    print(f"{report['summary']}\nMeasured again, p99 is {shares} of the budget.")
    return int(not is_kept)


if __name__ == "__main__":
    sys.exit(main())
