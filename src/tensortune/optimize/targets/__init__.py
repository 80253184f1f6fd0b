"""Ways to make a model faster. The frame finds each package here by itself.

A package's `plan` module imports no framework, and has:

- `FORMATS`: those of the originals that it takes;
- unless it only inspects, `recipes(original, request) -> Iterable[Recipe]`;
- perhaps `inspection(original) -> Call`, whose function returns an `ModelInfo` with hints;
- perhaps `exploration(original) -> Call`, whose function gets a `BuildContext` first, and returns an
  `ModelInfo` with samples;
- perhaps `inventory(original) -> Call`, whose function gets a `BuildContext` first, and
  returns an `Inventory`;
- perhaps `state_search(original) -> Call`, whose function gets a `BuildContext` first, in a new
  process, and returns an `Inventory.state`;
- perhaps `complete(folder, original)`, which adds what belongs beside the model that was chosen.
"""

import importlib
import pkgutil
from types import ModuleType


def plans_for(format: str, having: str = "recipes") -> list[ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    plans = [importlib.import_module(f"{__name__}.{name}.plan") for name in names]
    return [plan for plan in plans if format in plan.FORMATS and hasattr(plan, having)]
