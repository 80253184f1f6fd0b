"""List the public names of the installed TensorFlow."""

import importlib
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

GENERATED_PACKAGE = "tensorflow._api.v2"
# Keras is loaded lazily from another distribution, and compat would repeat everything.
UNWALKED = frozenset(
    {"compat", "keras", "layers", "nn.rnn_cell", "experimental.numpy", "v2", "estimator"}
)
KERAS_ALIASES = ("initializers", "losses", "metrics", "optimizers")


def version_1_api() -> dict[str, Any]:
    return dict(_walk(importlib.import_module(f"{GENERATED_PACKAGE}.compat.v1"), "", UNWALKED))


def version_2_api() -> dict[str, Any]:
    root = importlib.import_module(f"{GENERATED_PACKAGE}.compat.v2")
    return dict(_walk(root, "", UNWALKED.union(KERAS_ALIASES)))


def shortest(names: set[str]) -> str:
    return min(names, key=lambda name: (len(name), name))


def _walk(module: ModuleType, prefix: str, unwalked: frozenset[str]) -> Iterator[tuple[str, Any]]:
    for attribute in sorted(dir(module)):
        name = prefix + attribute
        if attribute.startswith("_") or name in unwalked:
            continue
        value = getattr(module, attribute)
        yield name, value
        if inspect.ismodule(value) and value.__name__.startswith(GENERATED_PACKAGE):
            yield from _walk(value, f"{name}.", unwalked)
