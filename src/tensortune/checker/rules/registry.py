"""Find the rules: each module or package in a folder of `rules/` is one, but for `shared`."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator

from tensortune.checker import rules
from tensortune.checker.rules.api import Rule
from tensortune.core.rules import selected

SHARED = "shared"


def _discover() -> Iterator[Rule]:
    """Yield the `RULE` of `rules/<group>/<name>.py`, or of `rules/<group>/<name>/rule.py`."""
    for group in pkgutil.iter_modules(rules.__path__):
        if group.ispkg and group.name != SHARED:
            package = importlib.import_module(f"{rules.__name__}.{group.name}")
            for _, name, is_package in pkgutil.iter_modules(package.__path__):
                if name != SHARED:
                    module = f"{package.__name__}.{name}{'.rule' if is_package else ''}"
                    yield importlib.import_module(module).RULE


RULES = tuple(sorted(_discover(), key=lambda rule: rule.code))


def matching(selectors: Iterable[str]) -> list[Rule]:
    """Return the rules that some selectors, as given to `--select`, stand for."""
    return selected(RULES, selectors)
