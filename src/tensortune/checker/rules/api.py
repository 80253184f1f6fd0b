"""What a rule is, and what it hands back.

A `Rule` picks function bodies with `starts`, and runs `find` on each. That yields an `Occurrence`
for each site: a `Verdict`, links to related code, and perhaps a fix. A rule about loops leaves most
of this to `per_repetition`.

The queries that a rule asks are in the layers below:

    semantic.names               which calls are there? `library_calls`, `calls_named`
    semantic.points_to.objects   what may a value be? `is_a`, `constants`, `allocations`
    semantic.definitions         where does it come from? `definitions`
    semantic.uses                where does it go? `uses`
    loops.loops                  which loops repeat a site? `repetitions`
    loops.invariance             does a value change between iterations? `iteration_of`
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from tensortune.checker.edits.plan import Fixer, Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frontend.ir import Span, Tag
from tensortune.checker.loops.frequency import may_be_rare, why_rare
from tensortune.checker.loops.loops import Loop, Repetition
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.program import Body, Group, Value
from tensortune.checker.semantic.query.gaps import recording_limits
from tensortune.core.results.check import Level, Role
from tensortune.core.rules import DescribedRule

MAX_HEADER_LINES = 30
"""How far down the end of a compound statement's header is looked for."""


class Verdict(NamedTuple):
    """How serious a site is, and the message that says why."""

    level: Level
    message: str
    advice: str = ""
    """What to write instead."""


def warning(message: str, advice: str) -> Verdict:
    """Return the verdict on a site that is shown to cost, with what to write instead."""
    return Verdict(Level.WARNING, message, advice)


def note(message: str, advice: str = "") -> Verdict:
    """Return the verdict on a site whose cost is small, or rests on something that is not shown."""
    return Verdict(Level.NOTE, message, advice)


def dismissed(message: str) -> Verdict:
    """Return the verdict on a site that matches the pattern, but is harmless for this reason."""
    return Verdict(Level.DISMISSED, message)


class Site(NamedTuple):
    """The range of source code that a finding underlines."""

    body: Body
    span: Span
    argument: int | None = None
    """Narrows the span of a call to one of its arguments."""
    is_header: bool = False
    """Narrows the span of a compound statement to its header."""

    @staticmethod
    def of(term: Value) -> "Site":
        """Return the span of a call, of a sum's or store's statement, or of an attribute's name."""
        if term.tag in (Tag.CALL, Tag.OP, Tag.STORE_ITEM):
            line, column, end_line, end_column = term.span
            return Site(term.body, (line, column, end_line, end_column))
        line, end = term.extra or (term.body.line, term.body.column)
        return Site(term.body, (line, max(end - len(term.identifier), 0), line, end))

    @staticmethod
    def of_step(call: Value) -> "Site":
        """Return the span from a method's name to its closing bracket."""
        start = Site.of(call.callee if call.method else call).span
        return Site(call.body, (*start[:2], *Site.of(call).span[2:]))

    @staticmethod
    def of_header(loop: Loop) -> "Site":
        """Return the span of a loop's `for ...:` or `while ...:`."""
        assert loop.region is not None
        line, column = loop.region.line, loop.region.column
        return Site(loop.frame.body, (line, column, line + MAX_HEADER_LINES, 0), is_header=True)

    @staticmethod
    def of_argument(call: Value, argument: Value) -> "Site":
        """Return the span of one argument of a call."""
        return Site.of(call)._replace(argument=call.operands.index(argument, 1) - 1)


class Link(NamedTuple):
    """A place that explains a finding, such as the loop that repeats its site."""

    role: Role
    body: Body
    line: int
    column: int
    message: str

    @staticmethod
    def to(role: Role, site: Site, message: str) -> "Link":
        return Link(role, site.body, *site.span[:2], message)

    @staticmethod
    def to_definition(body: Body, message: str) -> "Link":
        return Link("definition", body, body.line, body.column, message)

    @staticmethod
    def to_loop(loop: Loop) -> "Link":
        if loop.is_handler:
            body = loop.frame.body
            return Link("loop", body, body.line, body.column, "which runs for each request")
        if loop.region is None:
            site = Site.of(loop.frame.value(loop.first))
            return Link.to("loop", site, "which this call repeats for each element")
        where = loop.region.line, loop.region.column
        return Link("loop", loop.frame.body, *where, "repeated by this loop")


def chain(repetition: Repetition) -> list[Link]:
    """Return the calls from a site out to its loop, and the loop."""
    path = repetition.path
    calls = [
        Link.to("call", Site.of(call), f"`{called.body.name}` is called here")
        for called, call in pairwise(path)
    ]
    return [*calls, Link.to_loop(repetition.loop)]


def unless_rare(verdict: Verdict, repetition: Repetition) -> Verdict:
    """Lower a verdict if the loop is short, or if a cache or a test spares most iterations."""
    if verdict.level is not Level.DISMISSED and (reason := why_rare(repetition)):
        return dismissed(reason)
    if verdict.level is Level.WARNING and may_be_rare(repetition):
        return note(f"{verdict.message}, unless that is cached or rare", verdict.advice)
    return verdict


def outside_tests(verdict: Verdict, repetition: Repetition) -> Verdict:
    """Lower a verdict whose loop is a unit test's: the shipped program does not pay for it."""
    if verdict.level is Level.DISMISSED or not repetition.loop.frame.body.file.is_test:
        return verdict
    if repetition.site.body.file is repetition.loop.frame.body.file:
        return note(f"{verdict.message}, in a test", verdict.advice)
    return dismissed("Only a test is shown to repeat this")


class Occurrence(NamedTuple):
    """One verdict on a site. Of several, the engine keeps the most serious."""

    site: Site
    verdict: Verdict
    related: list[Link]
    fixer: Fixer | None = None
    """Runs only for a warning or note that is kept."""


def within_limits(site: Site, lazily: Iterator[Occurrence]) -> Iterator[Occurrence]:
    """Run one candidate's generator. If that is cut short, note the site, and let others go on."""
    with recording_limits(site.body, site.span[0]):
        yield from lazily


def until_warning(occurrences: Iterable[Occurrence]) -> Iterator[Occurrence]:
    """Yield occurrences up to the first warning, which no later one could outrank."""
    for occurrence in occurrences:
        yield occurrence
        if occurrence.verdict.level is Level.WARNING:
            return


Classifier = Callable[[Repetition], Verdict | None]
RepetitionFixer = Callable[[Repetition, Syntax], Plan | None]


def per_repetition(
    site: Value,
    found: Iterable[Repetition],
    classify: Classifier,
    fix: RepetitionFixer | None = None,
) -> Iterator[Occurrence]:
    """Classify a site in each loop that really repeats it, until one gives a warning."""
    classified = (occurrence for each in found for occurrence in in_one_loop(each, classify, fix))
    return within_limits(Site.of(site), until_warning(classified))


def in_one_loop(
    repetition: Repetition, classify: Classifier, fix: RepetitionFixer | None = None
) -> Iterator[Occurrence]:
    """Classify a site in one loop. Dead code is skipped, and rare or test code ranks lower."""
    return within_limits(Site.of(repetition.site), _in_one_loop(repetition, classify, fix))


def _in_one_loop(
    repetition: Repetition, classify: Classifier, fix: RepetitionFixer | None
) -> Iterator[Occurrence]:
    verdict = None if is_dead(repetition.site) else classify(repetition)
    if verdict is None:
        return
    verdict = outside_tests(unless_rare(verdict, repetition), repetition)
    fixer = partial(fix, repetition) if fix else None
    yield Occurrence(Site.of(repetition.site), verdict, chain(repetition), fixer)


Starts = Callable[[Group], Iterable[Body]]
Finder = Callable[[Body], Iterator[Occurrence]]


def mentioning(*names: str) -> Starts:
    """Return a `Rule.starts` that picks the bodies which read one of these names."""
    return lambda group: dict.fromkeys(body for name in names for body in group.mentioning(name))


@dataclass(frozen=True)
class Rule(DescribedRule):
    """A check, with its code, name and page. A rule's module holds it under the name `RULE`."""

    starts: Starts
    """Picks the few bodies to run `find` on."""
    find: Finder
    packages: frozenset[str]
    """It runs on the connected files of which one imports such a top-level package."""
    outermost_only: bool = False
    """Whether a finding hides those within its span that are no more serious."""
