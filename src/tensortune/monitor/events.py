"""Turn the records of all processes into one report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tensortune.core.results.run import Event, Line, NotMeasured, RunReport, Steps
from tensortune.monitor.attribution import Loss, find_loss, traces
from tensortune.monitor.records import Records, Site

MAX_REASONS = 3
LOADS_AHEAD = "A thread loads ahead here; how long others wait for its batches cannot be seen"


def build_report(
    records: Records, command: Sequence[str], status: int, seconds: float
) -> RunReport:
    """Merge the sites of each line into one event, if any of them lost time."""
    by_line: dict[tuple[str, Line], list[tuple[Site, Loss | None]]] = defaultdict(list)
    unknown = list(_not_measured(records))
    for site in records.sites:
        loss = find_loss(site)
        if not any(site.facts["loads ahead"]):
            by_line[site.kind, site.place].append((site, loss))
        elif loss:
            unknown.append(NotMeasured(site.kind, LOADS_AHEAD, site.place))
    events, healthy = [], []
    for attributed in by_line.values():
        losses = [(site, loss) for site, loss in attributed if loss]
        others = [site for site, loss in attributed if not loss]
        if losses:
            events.append(_event(losses, others))
        else:
            healthy += others
    needed = [counter for site in healthy for counter in traces(site)]
    return RunReport(
        command=tuple(command),
        exit_code=status,
        seconds=seconds,
        events=tuple(sorted(events, key=lambda event: (-event.seconds, event.place, event.kind))),
        not_measured=tuple(dict.fromkeys(unknown)),
        frameworks=records.frameworks,
        needed_traces=sum(counter.count for counter in needed),
        needed_seconds=sum(counter.seconds for counter in needed),
        steps=_steps(records.sites),
    )


def _event(losses: list[tuple[Site, Loss]], others: list[Site]) -> Event:
    """Merge the losses of one line.

    The first traces of the line's other functions count too, but not those of a library's.
    """
    losses = sorted(losses, key=lambda each: -each[1].seconds)
    site, worst = losses[0]
    by_subject = {tuple(s.facts["name"]): loss.reason for s, loss in reversed(losses)}
    reasons = list(reversed(by_subject.values()))[:MAX_REASONS]
    processes = {s.process for s, _ in losses}
    if len(processes) > 1:
        reasons.append(f"This happened in {len(processes)} processes; the figures are of one")
    firsts = [s for s in others if s.process in processes and s.facts["origins"]]
    first_traces = sum(counter.count for each in firsts for counter in traces(each))
    return Event(
        kind=site.kind,
        place=site.place,
        count=first_traces + sum(loss.count for _, loss in losses),
        seconds=_wall_seconds(losses),
        reason=". ".join(reasons) + ".",
        advice=worst.advice,
        code=worst.code,
        origins=tuple(dict.fromkeys(origin for s, _ in losses for origin in s.origins)),
        bins=tuple(m for _, loss in losses for counter in loss.when for m in counter.bins),
    )


def _wall_seconds(losses: list[tuple[Site, Loss]]) -> float:
    """Return the wall-clock time of these losses.

    Processes that lose time side by side lose it once.
    """
    by_process: dict[str, list[Loss]] = defaultdict(list)
    for site, loss in losses:
        by_process[site.process].append(loss)
    spans = []
    for own in by_process.values():
        counters = [counter for loss in own for counter in loss.when if counter.count]
        first = min((counter.first for counter in counters), default=0.0)
        last = max((counter.last for counter in counters), default=0.0)
        spans.append((first, last, sum(loss.seconds for loss in own)))
    total, covered = 0.0, float("-inf")
    for first, last, seconds in sorted(spans):
        if last > covered:
            total += seconds * (1 if first >= covered else (last - covered) / (last - first))
            covered = last
    return max(total, *(seconds for _, _, seconds in spans))


def _not_measured(records: Records) -> Iterable[NotMeasured]:
    if not records.has_started:
        reason = "The probes did not start: they need Python 3.7 or later, without -E, -I or -S"
        yield NotMeasured(None, reason)
    elif not records.frameworks:
        yield NotMeasured(None, "The program imported neither TensorFlow nor PyTorch")
    yield from records.not_measured


def _steps(sites: list[Site]) -> Steps | None:
    """Find the main loop: of the lines that run through most of the run, the most frequent."""
    sites = [site for site in sites if not any(site.facts["loads ahead"])]
    repeated = [(s.counters["calls"], s.place) for s in sites if s.counters["calls"].count > 2]
    longest = max((calls.last - calls.first for calls, _ in repeated), default=0.0)
    lasting = [each for each in repeated if each[0].last - each[0].first >= longest / 2]
    if not lasting:
        return None
    calls, place = max(lasting, key=lambda each: each[0].count)
    return Steps(place, calls.count, calls.bins)
