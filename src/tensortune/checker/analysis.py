"""Analyse one project, doing again only what an edit can have changed.

Summaries are kept by their file's content, and findings by the contents of their whole part.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tensortune.checker.cache import Cache, key_of
from tensortune.checker.discover import Sources
from tensortune.checker.judged import Judged
from tensortune.checker.judging import Task, judge
from tensortune.checker.linking import link
from tensortune.checker.loading import Drafts, Loaded, load, state_of
from tensortune.checker.requirements import DeclaredReleases, parse_release
from tensortune.checker.settings import Settings
from tensortune.checker.summary import Packed, Part
from tensortune.checker.workers import share_out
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


class Analysis:
    def __init__(self, sources: Sources, settings: Settings, progress: Progress) -> None:
        self.sources = sources
        self.settings = settings
        self._progress = progress
        self._jobs = settings.jobs or available_cores()
        self._cache = None if settings.no_cache else Cache(sources.root)
        start = len(sources.root.as_posix().rstrip("/")) + 1
        self.files = {path.as_posix()[start:]: path for path in sources.files}
        self.shown = {name for name, path in self.files.items() if sources.is_shown(path)}
        stored = self._cache and self._cache.read(RESULTS)
        self.layout = Layout(*stored[0]) if stored else Layout({}, {}, {})
        self._judged: dict[tuple[str, str], Any] = stored[1] if stored else {}
        self._loaded: dict[str, Loaded] = {}

    def run(self, drafts: Drafts) -> list[Judged]:
        """Return the judgements of the parts with a shown file, and bring `layout` up to date."""
        states = {}
        if self._cache or self.layout.states:
            states = {name: state_of(path, drafts) for name, path in self.files.items()}
        is_known = bool(states) and states == self.layout.states
        found = self._recall() if is_known else {}
        if not is_known or self._unjudged(found):
            parts = self._link(states, drafts)
            found = self._recall()
            found |= self._judge({key: parts[key] for key in self._unjudged(found)}, drafts)
            if self._cache and not drafts:
                current = {key: plain for key, plain in self._judged.items() if key[0] in parts}
                self._cache.write(RESULTS, (tuple(self.layout), current))
        return [found[key] for key in self._needed()]

    def _needed(self) -> list[str]:
        return [key for key, names in self.layout.parts.items() if not self.shown.isdisjoint(names)]

    def _unjudged(self, found: dict[str, Judged]) -> list[str]:
        return [key for key in self._needed() if key not in found]

    @property
    def _options(self) -> str:
        return key_of([rule.code for rule in self.settings.rules], self.settings.tensorflow_version)

    def _recall(self) -> dict[str, Judged]:
        declared, options, found = DeclaredReleases(self.sources.root), self._options, {}
        for key in self._needed():
            if plain := self._judged.get((key, options)):
                judged = Judged.of_plain(plain)
                if all(declared(path) == release for path, release in judged.releases.items()):
                    found[key] = judged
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
        )
        return parts

    def _load(self, states: dict[str, str], drafts: Drafts) -> None:
        known = self._loaded
        if not known and self._cache:
            known = _of_plain(self._cache.read(SUMMARIES) or {})
        fresh = [n for n in self.files if n not in known or known[n].state != states.get(n)]
        paths = [self.files[name] for name in fresh]
        read = load(
            paths, drafts, self._jobs, lambda n: self._progress(f"Read {n} of {len(paths)} files")
        )
        self._loaded = {name: read.get(path) or known[name] for name, path in self.files.items()}
        # Summaries are as large as their source: too much to keep for a survey's projects.
        if self._cache and fresh and not drafts and not self.settings.each:
            self._cache.write(SUMMARIES, _to_plain(self._loaded.items()))

    def _judge(self, parts: dict[str, Part], drafts: Drafts) -> dict[str, Judged]:
        version = self.settings.tensorflow_version
        weights = {key: _weight(part) for key, part in parts.items()}
        keys = sorted(parts, key=weights.__getitem__, reverse=True)
        tasks = [
            Task(
                self.sources.root,
                parts[key],
                {name: self.layout.states[name] for name in parts[key]},
                {
                    name: drafts[self.files[name]]
                    for name in parts[key]
                    if self.files[name] in drafts
                },
                [rule.code for rule in self.settings.rules],
                None if version is None else parse_release(version),
            )
            for key in keys
        ]
        self._progress("Following values and calls")
        results = share_out(judge, tasks, self._jobs, sum(weights.values()))
        found = dict(zip(keys, results, strict=True))
        for key, judged in found.items():
            if judged.is_repeatable:
                self._judged[key, self._options] = judged.to_plain()
        return found


def _weight(part: Part) -> int:
    """Summaries are about as large as their source."""
    return sum(len(file.summary.data) for file in part.values())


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
