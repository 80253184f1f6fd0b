"""What the reports say of serving: the setting that was chosen, and Triton's repository."""

from collections.abc import Iterator

from tensortune.core.durations import short_time
from tensortune.core.quantities import counted, scaled
from tensortune.core.results.optimize import Comparison
from tensortune.core.results.serving import Point, Repository, Tuning

HEADS = ["Under load", "Batch", "Threads", "Copies", "p50", "p99", "Items/s", ""]


def setting(point: Point) -> str:
    copies = "1 copy" if point.copies == 1 else f"{point.copies} copies"
    return f"batch size {point.batch_size:,} on {copies} with {counted(point.threads, 'thread')}"


def frontier(tuning: Tuning) -> list[Point]:
    """Return each model's Pareto frontier of p99 latency and throughput, and the chosen point."""
    most: dict[int, float] = {}
    kept = []
    for point in sorted(tuning.points, key=lambda point: (point.trial, point.p99)):
        if point.throughput > most.get(point.trial, 0) or point == tuning.chosen:
            kept.append(point)
            most[point.trial] = max(point.throughput, most.get(point.trial, 0))
    return kept


def load_rows(comparison: Comparison, tuning: Tuning) -> Iterator[list[str]]:
    yield HEADS
    for point in frontier(tuning):
        sizes = [f"{size:,}" for size in (point.batch_size, point.threads, point.copies)]
        figures = [short_time(point.p50), short_time(point.p99), scaled(point.throughput)]
        mark = "chosen" if point == tuning.chosen else ""
        yield [comparison.trials[point.trial].label, *sizes, *figures, mark]


def choice(comparison: Comparison, tuning: Tuning) -> str:
    """Say which setting was chosen, or that none meets the budget."""
    point, budget = tuning.chosen, short_time(tuning.budget or 0)
    text = (
        f"{comparison.trials[point.trial].label} at {setting(point)}: "
        f"p50 {short_time(point.p50)}, p99 {short_time(point.p99)}, "
        f"{scaled(point.throughput)} items a second"
    )
    if not tuning.keeps_budget:
        seemed_to = any(each.p99 <= (tuning.budget or 0) for each in tuning.points)
        which = " that may be written and was measured twice" if seemed_to else ""
        return f"Nothing{which} meets the budget of {budget}. The closest is {text}."
    within = "" if tuning.budget is None else f" within {budget}"
    return f"Best for {tuning.objective}{within} is {text}."


def repository_note(repository: Repository, tuning: Tuning | None) -> str:
    merging = f"merges requests into batches of up to {repository.max_batch_size:,}"
    if repository.not_batched:
        merging = f"does not merge requests, as {repository.not_batched}"
        if tuning and (size := tuning.chosen.batch_size) > 1:
            merging += f". So the chosen figures hold for requests of {size:,} items each"
    place = f"as {repository.name}, on its {repository.backend} backend"
    return f"Triton {repository.release} serves it {place}, and {merging}."
