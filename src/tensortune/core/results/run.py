"""The results of a watched run, as plain data. Times count from the program's start."""

from collections.abc import Mapping
from dataclasses import dataclass

from tensortune.core.results.check import Finding


@dataclass(frozen=True, slots=True, order=True)
class Line:
    """A line of the user's code, by its absolute path."""

    path: str
    line: int


@dataclass(frozen=True, slots=True)
class TimeBin:
    """One bin of a counter's timeline: what ended in that stretch of the run."""

    time: float
    count: float
    seconds: float
    """From the end of the one before to the end of the last of them."""


@dataclass(frozen=True, slots=True)
class Event:
    """All the time that one of the user's lines lost in one way."""

    kind: str
    place: Line
    count: int
    seconds: float
    reason: str
    advice: str
    code: str | None
    origins: tuple[Line, ...] = ()
    """Where the function, dataset or loader was made."""
    bins: tuple[TimeBin, ...] = ()
    source: str = ""
    findings: tuple[Finding, ...] | None = None
    """What `check` says of its cause, at any level; None if that is not known."""


@dataclass(frozen=True, slots=True)
class NotMeasured:
    """A kind of event that the probes could not see, and why."""

    kind: str | None
    """None for all kinds."""
    reason: str
    place: Line | None = None


@dataclass(frozen=True, slots=True)
class Steps:
    """The executions of the line that best stands for the program's main loop."""

    place: Line
    count: int
    bins: tuple[TimeBin, ...]


@dataclass(frozen=True, slots=True)
class RunReport:
    """The result of `tensortune run`."""

    command: tuple[str, ...]
    exit_code: int
    """Negative if that signal ended the program."""
    seconds: float
    events: tuple[Event, ...]
    """The costliest first."""
    not_measured: tuple[NotMeasured, ...]
    frameworks: Mapping[str, str]
    """The version of each that was watched."""
    needed_traces: int
    """The traces and compilations that belong to no event."""
    needed_seconds: float
    steps: Steps | None
    unconfirmed: tuple[Finding, ...] = ()
    """The warnings of `check` that a run could confirm, and this one did not."""
    notices: tuple[str, ...] = ()

    @property
    def lost_seconds(self) -> float:
        return sum(event.seconds for event in self.events)
