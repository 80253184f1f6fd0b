"""Measure what being watched costs a healthy training run. Exits with 1 if a target is missed."""

import argparse
import sys
import time
from collections.abc import Callable
from statistics import median

from processes import plain, watched
from training import FRAMEWORKS

ROW = "{:<12} {:>8} {:>15} {:>20} {:>18} {:>10}  {}"
HEADINGS = ("", "step ms", "probes / 5 ms", "watched / unwatched", "unwatched spread", "MB gained")
MAX_COST, MAX_MEGABYTES = 0.03, 5


def wall_seconds(run: Callable[..., object], *arguments: str) -> float:
    start = time.perf_counter()
    run("training.py", *arguments)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--steps", default="1000", help="of a timed run; default: %(default)s")
    parser.add_argument("--memory-steps", default="1000000", help="default: %(default)s")
    options = parser.parse_args()
    print(ROW.format(*HEADINGS, "verdict"))
    verdicts = []
    for name in FRAMEWORKS:
        step = plain("training.py", name, "time", options.steps) / int(options.steps)
        cost, report = watched("training.py", name, "cost", options.steps)
        pairs = [
            [wall_seconds(run, name, "time", options.steps) for run in (plain, watched)]
            for _ in range(options.rounds)
        ]
        unwatched, with_probes = zip(*pairs, strict=True)
        ratio, spread = median(with_probes) / median(unwatched), max(unwatched) / min(unwatched)
        gained, _ = watched("training.py", name, "memory", options.memory_steps)
        is_met = cost < MAX_COST and ratio <= spread and gained < MAX_MEGABYTES
        verdicts.append(is_met and not report["events"] and bool(report["steps"]))
        figures = [f"{step * 1000:.1f}", f"{cost:.2%}", f"{ratio:.2f}x", f"{spread:.2f}x"]
        print(ROW.format(name, *figures, f"{gained:.1f}", "ok" if verdicts[-1] else "missed"))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
