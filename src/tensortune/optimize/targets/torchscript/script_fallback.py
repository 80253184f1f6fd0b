"""Hand whole submodules to `torch.jit.script`, which takes some code that a trace cannot hold."""

import copy
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from tensortune.optimize.pytorch.source import Source


def scripted_variants(source: Source, paths: Collection[str]) -> Iterator[tuple[Source, list[str]]]:
    """Yield copies with those of the submodules scripted that can be, and then the whole."""
    for wanted in dict.fromkeys([frozenset(paths) - {""}, frozenset([""])]):
        done: list[str] = []
        module = _with_scripts(source.module, "", wanted, done)
        if done:
            yield replace(source, module=module), done


def _with_scripts(module: Any, path: str, wanted: Collection[str], done: list[str]) -> Any:
    if path in wanted:
        with suppress(Exception):
            script = torch.jit.script(module)
            done.append(path)
            return script
    prefix = f"{path}." if path else ""
    if not any(each.startswith(prefix) and each != path for each in wanted):
        return module
    twin = copy.copy(module)
    twin._modules = {
        name: _with_scripts(child, prefix + name, wanted, done)
        for name, child in module._modules.items()
    }
    return twin
