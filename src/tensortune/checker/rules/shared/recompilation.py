"""The rule about recompiling, for any transform that caches by its arguments."""

from collections.abc import Callable, Iterator

from tensortune.checker.edits.plan import Fixer
from tensortune.checker.loops.cache_keys import Application, CacheMiss, CachingTransform
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.rules.api import (
    Link,
    Occurrence,
    Rule,
    Site,
    Verdict,
    chain,
    dismissed,
    mentioning,
    note,
    outside_tests,
    unless_rare,
    until_warning,
    warning,
    within_limits,
)
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import Function
from tensortune.checker.semantic.program import Body, Value

MAX_HARMLESS_COMPILATIONS = 8
ADVICE = "Pass a tensor, or keep the code that uses the value outside the compiled function."


def classify_by_count(miss: CacheMiss) -> Verdict:
    """Warn if a part of the key is shown to take many values, and note it if it may."""
    frequent = [change for change in miss.changes if change.misses_often]
    if not frequent:
        first = miss.changes[0].description
        return dismissed(f"{first} takes few values, or is not shown to recompile")
    worst = max(frequent, key=lambda change: change.values or 0)
    message = f"Each new {worst.description} forces a new compilation, as {worst.cause}"
    level = warning if (worst.values or 0) > MAX_HARMLESS_COMPILATIONS else note
    return unless_rare(level(message, ADVICE), miss.repetition)


def recompilation_rule(
    code: str,
    name: str,
    page: str,
    transform: CachingTransform,
    classify: Callable[[CacheMiss], Verdict] = classify_by_count,
    fixer: Callable[[CacheMiss], Fixer | None] = lambda _: None,
) -> Rule:
    """Make the rule that finds the loops whose calls keep missing a transform's cache."""

    def find(body: Body) -> Iterator[Occurrence]:
        for application in transform.applications(body):
            for call in application.calls:
                yield from within_limits(Site.of(call), until_warning(at_call(application, call)))

    def at_call(application: Application, call: Value) -> Iterator[Occurrence]:
        for repetition in repetitions(call) if transform.may_miss(call) else ():
            yield from within_limits(Site.of(call), in_loop(application, repetition))

    def in_loop(application: Application, repetition: Repetition) -> Iterator[Occurrence]:
        if is_dead(repetition.site):
            return
        for miss in transform.cache_misses(application, repetition):
            verdict = outside_tests(classify(miss), repetition)
            links = [_definition(miss), *chain(repetition)]
            yield Occurrence(Site.of(repetition.site), verdict, links, fixer(miss))

    return Rule(code, name, page, mentioning(*transform.words), find, transform.packages)


def _definition(miss: CacheMiss) -> Link:
    if miss.target and type(function := miss.target.callee) is Function:
        return Link.to_definition(function.body, f"`{function.body.name}` is compiled")
    return Link.to("definition", Site.of(miss.site), "compiled here")
