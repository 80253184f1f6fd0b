"""Analyse one project, doing again only what an edit can have changed.

Summaries are kept by their file's content, and findings by the contents of their whole part.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tensortune.checker.engine.cache import Cache, key_of
from tensortune.checker.engine.declared_versions import DeclaredReleases, parse_release
from tensortune.checker.engine.files.discovery import Sources
from tensortune.checker.engine.linker import ambiguous_importers, link
from tensortune.checker.engine.loader import Drafts, Loaded, load, state_of
from tensortune.checker.engine.pool import share_out
from tensortune.checker.engine.results import Judged
from tensortune.checker.engine.rule_runner import Task, judge
from tensortune.checker.engine.settings import SettingsTree
from tensortune.checker.frontend.ir import Packed, Part
from tensortune.core.cores import available_cores
from tensortune.core.findings import SkipKind

Progress = Callable[[str], None]
RESULTS, SUMMARIES = "results", "summaries"


class Layout(NamedTuple):
    """All that a report needs to know of the summaries. Files go by their paths from the root."""

    states: dict[str, str]
    problems: dict[str, tuple[SkipKind, str, bool]]
    """With whether some of the file was read."""
    parts: dict[str, list[str]]
    """The files of each part, by a key for their contents and links."""
    ambiguous: list[str]
    """The files that may import others than those that they are linked to."""


class Job(NamedTuple):
    """A part, and the settings that its findings depend on.

    A part whose files differ in these is judged once for each, so that a file's findings never
    depend on the settings of another.
    """

    part: str
    codes: tuple[str, ...]
    tensorflow_version: str | None


class Analysis:
    def __init__(self, sources: Sources, settings: SettingsTree, progress: Progress) -> None:
        self.sources = sources
        self.settings = settings
        self._progress = progress
        self._workers = settings.at_root.jobs or available_cores()
        self._cache = None if settings.at_root.no_cache else Cache(sources.root)
        start = len(sources.root.as_posix().rstrip("/")) + 1
        self.files = {path.as_posix()[start:]: path for path in sources.files}
        self.shown = {
            name: settings.of_file(path)
            for name, path in self.files.items()
            if sources.is_shown(path)
        }
        """The files whose findings were asked for, each with its settings."""
        stored = self._cache and self._cache.read(RESULTS)
        self.layout = Layout(*stored[0]) if stored else Layout({}, {}, {}, [])
        self._judged: dict[tuple[Any, ...], Any] = stored[1] if stored else {}
        self._loaded: dict[str, Loaded] = {}

    def run(self, drafts: Drafts) -> list[Judged]:
        """Return what was found in the shown files, and bring `layout` up to date."""
        states = {}
        if self._cache or self.layout.states:
            states = {name: state_of(path, drafts) for name, path in self.files.items()}
        is_known = bool(states) and states == self.layout.states
        found = self._recall() if is_known else {}
        if not is_known or self._unjudged(found):
            parts = self._link(states, drafts)
            found = self._recall()
            found |= self._judge({job: parts[job.part] for job in self._unjudged(found)}, drafts)
            if self._cache and not drafts:
                current = {key: plain for key, plain in self._judged.items() if key[0] in parts}
                self._cache.write(RESULTS, (tuple(self.layout), current))
        return [found[job].within(names) for job, names in self._needed().items()]

    def _needed(self) -> dict[Job, set[str]]:
        """Return the jobs, each with the shown files that take their findings from it."""
        needed = defaultdict(set)
        for key, names in self.layout.parts.items():
            for name in names:
                if settings := self.shown.get(name):
                    needed[Job(key, settings.codes, settings.tensorflow_version)].add(name)
        return needed

    def _unjudged(self, found: dict[Job, Judged]) -> list[Job]:
        return [job for job in self._needed() if job not in found]

    def _recall(self) -> dict[Job, Judged]:
        declared, found = DeclaredReleases(self.sources.root), {}
        for job in self._needed():
            if plain := self._judged.get(job):
                judged = Judged.of_plain(plain)
                if all(declared(path) == release for path, release in judged.releases.items()):
                    found[job] = judged
        return found

    def _link(self, states: dict[str, str], drafts: Drafts) -> dict[str, Part]:
        self._load(states, drafts)
        loaded = self._loaded
        summaries = {name: summary for name in loaded if (summary := loaded[name].summary)}
        parts = {
            key_of([(name, loaded[name].state, file.imports) for name, file in part.items()]): part
            for part in link(self.sources.root.name, summaries)
        }
        self.layout = Layout(
            {name: each.state for name, each in loaded.items()},
            {n: (*each.problem, n in summaries) for n, each in loaded.items() if each.problem},
            {key: list(part) for key, part in parts.items()},
            ambiguous_importers(self.sources.root.name, summaries),
        )
        return parts

    def _load(self, states: dict[str, str], drafts: Drafts) -> None:
        known = self._loaded
        if not known and self._cache:
            known = _of_plain(self._cache.read(SUMMARIES) or {})
        fresh = [n for n in self.files if n not in known or known[n].state != states.get(n)]
        paths = [self.files[name] for name in fresh]
        total = len(paths)
        read = load(
            paths, drafts, self._workers, lambda n: self._progress(f"Read {n} of {total} files")
        )
        self._loaded = {name: read.get(path) or known[name] for name, path in self.files.items()}
        # Summaries are as large as their source: too much to keep for a survey's projects.
        if self._cache and fresh and not drafts and not self.settings.at_root.each:
            self._cache.write(SUMMARIES, _to_plain(self._loaded.items()))

    def _judge(self, parts: dict[Job, Part], drafts: Drafts) -> dict[Job, Judged]:
        weights = {job: _weight(part) for job, part in parts.items()}
        jobs = sorted(parts, key=weights.__getitem__, reverse=True)
        tasks = [self._task(job, parts[job], drafts) for job in jobs]
        self._progress("Following values and calls")
        results = share_out(judge, tasks, self._workers, sum(weights.values()))
        found = dict(zip(jobs, results, strict=True))
        for job, judged in found.items():
            if judged.is_repeatable:
                self._judged[tuple(job)] = judged.to_plain()  # The cache takes no subclass.
        return found

    def _task(self, job: Job, part: Part, drafts: Drafts) -> Task:
        version = job.tensorflow_version
        return Task(
            self.sources.root,
            part,
            {name: self.layout.states[name] for name in part},
            {name: drafts[self.files[name]] for name in part if self.files[name] in drafts},
            list(job.codes),
            None if version is None else parse_release(version),
        )


def _weight(part: Part) -> int:
    """Summaries are about as large as their source."""
    return sum(file.summary.size for file in part.values())


def _to_plain(loaded: Iterable[tuple[str, Loaded]]) -> dict[str, Any]:
    return {
        name: (state, summary and tuple(summary), problem)
        for name, (state, summary, problem) in loaded
    }


def _of_plain(plain: dict[str, Any]) -> dict[str, Loaded]:
    return {
        name: Loaded(state, summary and Packed(*summary), problem)
        for name, (state, summary, problem) in plain.items()
    }
