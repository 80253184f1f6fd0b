"""What the rules of `check` and of `graph` have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tensortune.core.errors import UsageError, did_you_mean


@dataclass(frozen=True)
class DescribedRule:
    """A rule's identity and documentation, as `tensortune rule` shows them."""

    code: str
    name: str
    page: str
    """Markdown, whose first line says what the rule finds."""

    @property
    def summary(self) -> str:
        return self.page.partition("\n")[0]

    @property
    def document(self) -> str:
        return f"# {self.code} {self.name}\n\n{self.page}"


R = TypeVar("R", bound=DescribedRule)


def selected(rules: Sequence[R], selectors: Iterable[str]) -> list[R]:
    """Return the rules that any code, name, or prefix of either stands for."""
    found = set()
    for selector in selectors:
        code, name = selector.upper(), selector.lower()
        matches = [r for r in rules if r.code.startswith(code) or r.name.startswith(name)]
        if not matches or not selector:
            hint = did_you_mean(code, [r.code for r in rules]) if code[-1:].isdigit() else ""
            hint = hint or did_you_mean(name, [r.name for r in rules])
            raise UsageError(f"No rule is called {selector!r}.{hint} `tensortune rule` lists them.")
        found.update(matches)
    return [rule for rule in rules if rule in found]
