"""Find the runtimes: each package of `runtimes/` is one."""

import importlib
import pkgutil

from tensortune.optimize import runtimes
from tensortune.optimize.runtimes.spec import RuntimeSpec

_SPECS = [
    importlib.import_module(f"{runtimes.__name__}.{module.name}").RUNTIME
    for module in pkgutil.iter_modules(runtimes.__path__)
    if module.ispkg
]
RUNTIMES: dict[str, RuntimeSpec] = {spec.name: spec for spec in _SPECS}
