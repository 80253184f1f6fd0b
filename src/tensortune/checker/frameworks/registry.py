"""Find the frameworks: each package of `frameworks/` with a `plugin` module is one."""

import importlib
import importlib.util
import pkgutil

from tensortune.checker import frameworks
from tensortune.checker.semantic.framework import Framework, merge


def _discover() -> list[Framework]:
    names = [
        f"{frameworks.__name__}.{module.name}.plugin"
        for module in pkgutil.iter_modules(frameworks.__path__)
        if module.ispkg
    ]
    return [importlib.import_module(n).FRAMEWORK for n in names if importlib.util.find_spec(n)]


FRAMEWORKS = merge(_discover())
