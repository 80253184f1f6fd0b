"""Ways to make a model faster. Each package here is found by `plans_for`.

A package's `plan` module defines `PLAN`, a `types.Plan`, and imports no framework. Its other
modules run in a child process.
"""

import importlib
import pkgutil

from tensortune.optimize.types import Plan


def plans_for(format: str) -> list[Plan]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    plans = [importlib.import_module(f"{__name__}.{name}.plan").PLAN for name in names]
    return [plan for plan in plans if format in plan.formats]
