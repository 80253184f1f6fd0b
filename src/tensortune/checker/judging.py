"""Run the rules on one part of a project."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tensortune.checker.findings import Publisher
from tensortune.checker.model.program import Body
from tensortune.checker.model.project import Project
from tensortune.checker.model.versions import Release
from tensortune.checker.requirements import DeclaredReleases
from tensortune.checker.rule import Occurrence, Rule
from tensortune.checker.rules import RULES
from tensortune.checker.summary import Part
from tensortune.core.findings import Finding

MOST_BLOCKS = 2_500_000
"""About 250 MB. Below that, collecting costs more time than the memory is worth."""


class Task(NamedTuple):
    root: Path
    part: Part
    shown: set[str]
    codes: list[str]
    release: Release | None


class Judged(NamedTuple):
    findings: list[Finding]
    failures: dict[str, str]
    """For each file on which a rule failed, how."""


def judge(task: Task) -> Judged:
    if sys.getallocatedblocks() > MOST_BLOCKS:
        gc.collect(0)  # The models of earlier parts, which are all cycles.
    root, release = task.root, task.release
    project = Project(task.part, DeclaredReleases(root) if release is None else lambda _: release)
    publisher, judged = Publisher(root), Judged([], {})
    for rule in RULES:
        if rule.code in task.codes:
            found = _occurrences(project, rule, judged.failures)
            shown = (each for each in found if each.site.body.file.path in task.shown)
            judged.findings.extend(publisher.findings(rule, shown))
    return judged


def _occurrences(project: Project, rule: Rule, failures: dict[str, str]) -> Iterator[Occurrence]:
    for group in project.program.groups:
        bodies: list[Body] = []
        with _contained(rule, group.files[0].body(0), failures):
            bodies += rule.starts(group)
        for body in bodies:
            with _contained(rule, body, failures):
                yield from rule.find(project, body)


@contextlib.contextmanager
def _contained(rule: Rule, body: Body, failures: dict[str, str]) -> Iterator[None]:
    """Note a failure against the file at hand, and go on with the rest."""
    try:
        yield
    except Exception as error:
        body.program.solver.abandon()
        failures[body.file.path] = (
            f"{rule.code} failed in `{body.name}` at line {body.line}: {error!r}"
        )
