"""Rank timed trials, to find the best one."""

from collections.abc import Mapping, Sequence

from tensortune.core.results.optimize import Start, Trial, mean_ratio, paired_ratio


def best_trial(trials: Sequence[Trial], may_keep: bool, wins_ties: bool = False) -> int | None:
    """Return the fastest trial, 0 to keep the original, or None if none will do.

    Precision is given up only for a gain over the best model that keeps it.
    """
    if trials[0].start:
        return _quickest_start(
            {n: t.start for n, t in enumerate(trials) if t.start and not t.reason}
        )
    enough = ("faster", "no change") if wins_ties else ("faster",)
    gains = {
        index: trial.speedup.value
        for index, trial in enumerate(trials)
        if trial.is_choosable and trial.speedup and (may_keep or trial.file != 0)
        if trial.speedup.change in enough or not may_keep
    }
    best = max(gains, key=gains.__getitem__, default=0 if may_keep else None)
    exact = max((n for n in gains if not trials[n].agreements), key=gains.__getitem__, default=None)
    if best is None or exact is None:
        return best
    lead = mean_ratio(trials[best].against(trials[exact]))
    return best if lead and lead.change == "faster" else exact


def _quickest_start(starts: Mapping[int, Start]) -> int:
    """Return the trial that starts soonest in a browser.

    Among those that are as quick, fewer texture reads decide. Of equal ones, the last wins.

    The reads say more about a phone than the time on this machine does.
    """
    faster = {index: start for index, start in starts.items() if start.speedup.change == "faster"}
    if not faster:
        return 0
    best = max(faster.values(), key=lambda start: start.speedup.value)
    level = [
        n for n, own in faster.items() if paired_ratio(own.rounds, best.rounds).change != "slower"
    ]
    work = {
        index: (own.texture_reads or 0, own.programs, own.draws) for index, own in faster.items()
    }
    least = min(work[index] for index in level)
    return max(index for index in faster if work[index] == least)
