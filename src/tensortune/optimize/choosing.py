"""Decide which model is written."""

from collections.abc import Sequence

from tensortune.core.comparison import Status, Trial, mean_ratio


def best_trial(trials: Sequence[Trial], may_keep: bool, wins_ties: bool = False) -> int | None:
    """Precision is given up only for a gain over the best model that keeps it."""
    enough = ("faster", "no change") if wins_ties else ("faster",)
    gains = {
        index: trial.speedup.value
        for index, trial in enumerate(trials)
        if trial.status is Status.VERIFIED and trial.speedup and not trial.advice
        if trial.speedup.change in enough or not may_keep
    }
    best = max(gains, key=gains.__getitem__, default=0 if may_keep else None)
    exact = max((n for n in gains if not trials[n].agreements), key=gains.__getitem__, default=None)
    if best is None or exact is None:
        return best
    lead = mean_ratio(trials[best].against(trials[exact]))
    return best if lead and lead.change == "faster" else exact
