"""Analyse one project, doing again only what an edit can have changed.

A file's IR is cached by its content, and findings by the contents of their whole component.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from tensortune.checker.engine.cache import Cache, key_of
from tensortune.checker.engine.declared_versions import DeclaredReleases, parse_release
from tensortune.checker.engine.files.discovery import Sources
from tensortune.checker.engine.linker import ambiguous_importers, is_checked, link
from tensortune.checker.engine.loader import Loaded, Overlay, load, state_of
from tensortune.checker.engine.pool import parallel_map
from tensortune.checker.engine.results import RuleResults
from tensortune.checker.engine.rule_runner import Task, run_rules
from tensortune.checker.engine.settings import SettingsTree
from tensortune.checker.frontend.ir import Component, PackedIR
from tensortune.core.process.cores import available_cores
from tensortune.core.results.check import SkipKind

Progress = Callable[[str], None]
RESULTS, IRS = "results", "summaries"


class FileIndex(NamedTuple):
    """All that a report needs to know of the files, by their paths from the root."""

    states: dict[str, str]
    """Each file's digest, or why it cannot be read."""
    problems: dict[str, tuple[SkipKind, str, bool]]
    """Why a file was not read whole: the kind, the reason, and whether some of it was read."""
    components: dict[str, list[str]]
    """The files of each component, by a key for their contents and links."""
    ambiguous: list[str]
    """The files that may import others than those that they are linked to."""


class Job(NamedTuple):
    """A component, and the settings that its findings depend on.

    A component whose files differ in these is checked once for each, so that a file's findings
    never depend on the settings of another.
    """

    component: str
    codes: tuple[str, ...]
    tensorflow_version: str | None


class Analysis:
    """Loads, links and checks one project, by way of the cache. Each round of fixes runs it."""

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
        self.index = FileIndex(*stored[0]) if stored else FileIndex({}, {}, {}, [])
        self._cached_results: dict[tuple[Any, ...], Any] = stored[1] if stored else {}
        self._loaded: dict[str, Loaded] = {}

    def run(self, drafts: Overlay) -> list[RuleResults]:
        """Return what was found in the shown files, and bring `index` up to date."""
        states = {}
        if self._cache or self.index.states:
            states = {name: state_of(path, drafts) for name, path in self.files.items()}
        is_known = bool(states) and states == self.index.states
        found = self._from_cache() if is_known else {}
        if not is_known or self._pending(found):
            components = self._link(states, drafts)
            found = self._from_cache()
            pending = {job: components[job.component] for job in self._pending(found)}
            found |= self._run_rules(pending, drafts)
            if self._cache and not drafts:
                cached = self._cached_results.items()
                current = {job: plain for job, plain in cached if job[0] in components}
                self._cache.write(RESULTS, (tuple(self.index), current))
        return [found[job].within(names) for job, names in self._needed().items()]

    def _needed(self) -> dict[Job, set[str]]:
        """Return the jobs, each with the shown files that take their findings from it."""
        needed = defaultdict(set)
        for key, names in self.index.components.items():
            for name in names:
                if settings := self.shown.get(name):
                    needed[Job(key, settings.codes, settings.tensorflow_version)].add(name)
        return needed

    def _pending(self, found: dict[Job, RuleResults]) -> list[Job]:
        return [job for job in self._needed() if job not in found]

    def _from_cache(self) -> dict[Job, RuleResults]:
        """Return the needed results that are cached, and whose declared releases still hold."""
        declared, found = DeclaredReleases(self.sources.root), {}
        for job in self._needed():
            if plain := self._cached_results.get(job):
                results = RuleResults.of_plain(plain)
                if all(declared(path) == release for path, release in results.releases.items()):
                    found[job] = results
        return found

    def _link(self, states: dict[str, str], drafts: Overlay) -> dict[str, Component]:
        """Load and link the files, update `index`, and return the components by their keys."""
        self._load(states, drafts)
        loaded = self._loaded
        irs = {name: ir for name in loaded if (ir := loaded[name].ir)}
        components = {}
        for component in filter(is_checked, link(self.sources.root.name, irs)):
            contents = [(n, loaded[n].state, file.imports) for n, file in component.items()]
            components[key_of(contents)] = component
        self.index = FileIndex(
            {name: each.state for name, each in loaded.items()},
            {n: (*each.problem, n in irs) for n, each in loaded.items() if each.problem},
            {key: list(component) for key, component in components.items()},
            ambiguous_importers(self.sources.root.name, irs),
        )
        return components

    def _load(self, states: dict[str, str], drafts: Overlay) -> None:
        """Lower the files whose IR is neither in memory nor in the cache."""
        known = self._loaded
        if not known and self._cache:
            known = _of_plain(self._cache.read(IRS) or {})
        fresh = [n for n in self.files if n not in known or known[n].state != states.get(n)]
        paths = [self.files[name] for name in fresh]
        total = len(paths)
        read = load(
            paths, drafts, self._workers, lambda n: self._progress(f"Read {n} of {total} files")
        )
        self._loaded = {name: read.get(path) or known[name] for name, path in self.files.items()}
        # The IR is as large as its source: too much to keep for a survey's projects.
        if self._cache and fresh and not drafts and not self.settings.at_root.each:
            self._cache.write(IRS, _to_plain(self._loaded))

    def _run_rules(
        self, components: dict[Job, Component], drafts: Overlay
    ) -> dict[Job, RuleResults]:
        weights = {job: _weight(component) for job, component in components.items()}
        jobs = sorted(components, key=weights.__getitem__, reverse=True)
        tasks = [self._task(job, components[job], drafts) for job in jobs]
        self._progress("Following values and calls")
        outcomes = parallel_map(run_rules, tasks, self._workers, sum(weights.values()))
        found = dict(zip(jobs, outcomes, strict=True))
        for job, results in found.items():
            if results.is_repeatable:  # The cache takes no subclass of tuple.
                self._cached_results[tuple(job)] = results.to_plain()
        return found

    def _task(self, job: Job, component: Component, drafts: Overlay) -> Task:
        version = job.tensorflow_version
        return Task(
            self.sources.root,
            component,
            {name: self.index.states[name] for name in component},
            {name: drafts[self.files[name]] for name in component if self.files[name] in drafts},
            list(job.codes),
            None if version is None else parse_release(version),
        )


def _weight(component: Component) -> int:
    """Estimate the size of a component's source. Its IR is about as large."""
    return sum(file.ir.size for file in component.values())


def _to_plain(loaded: dict[str, Loaded]) -> dict[str, Any]:
    return {n: (state, ir and tuple(ir), problem) for n, (state, ir, problem) in loaded.items()}


def _of_plain(plain: dict[str, Any]) -> dict[str, Loaded]:
    return {
        name: Loaded(state, ir and PackedIR(*ir), problem)
        for name, (state, ir, problem) in plain.items()
    }
