"""Decide which public functions add graph nodes, and with which flags."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from catalogue.corrections import EXTRA_FLAGS, NOT_OPS, PURE
from catalogue.op_definitions import primitive_flags, wrapped_op_type
from catalogue.probing import probe
from catalogue.public_api import shortest
from catalogue.removed_names import RENAMED, removed_ops

LEFT_OUT = ("data.", "experimental.", "test.")
# Calling anything else could write files, reach a cluster or flip a process-wide switch.
SAFE_MODULES = "tensorflow.python.ops."
UNSAFE_NAME = re.compile(r"summary\..*|(.*\.)?(enable|disable)_\w+")
ASSERTION = re.compile(r"debugging\.assert_\w+")


@dataclass
class Entry:
    name: str
    aliases: set[str]
    flags: set[str] = field(default_factory=set)


def derive_ops(apis: Iterable[dict[str, Any]]) -> list[Entry]:
    curated = set(PURE).union(*EXTRA_FLAGS.values())
    unseen = curated | set(NOT_OPS) | set(RENAMED.values())
    entries = []
    for aliases, functions in _alias_groups(apis):
        unseen -= aliases
        if aliases.isdisjoint(NOT_OPS):
            measured = _measure(aliases, functions)
            if measured is not None or aliases & curated:
                entries.append(_corrected_entry(aliases, measured or set()))
    if unseen:
        raise LookupError(f"curated names that TensorFlow lacks: {', '.join(sorted(unseen))}")
    entries += [Entry(shortest(aliases), aliases, flags) for aliases, flags in removed_ops()]
    for entry in entries:
        if entry.flags & {"random", "distinct"}:
            entry.flags.add("stateful")
    return sorted(entries, key=lambda entry: entry.name)


def _alias_groups(apis: Iterable[dict[str, Any]]) -> Iterator[tuple[set[str], list[Any]]]:
    """Join names that share an object, and objects that share a name across versions."""
    objects_named: dict[str, list[Any]] = defaultdict(list)
    names_of: dict[Any, set[str]] = defaultdict(set)
    for api in apis:
        for name, value in api.items():
            is_callable = inspect.isfunction(value) or inspect.isclass(value)
            if is_callable and not name.startswith(LEFT_OUT):
                objects_named[name].append(value)
                names_of[value].add(name)
    while objects_named:
        aliases: set[str] = set()
        values: list[Any] = []
        pending = {min(objects_named)}
        while pending:
            name = min(pending)
            aliases.add(name)
            values += [value for value in objects_named.pop(name) if value not in values]
            pending = set().union(*(names_of[value] for value in values)) - aliases
        yield aliases, [value for value in dict.fromkeys(values) if inspect.isfunction(value)]


def _measure(aliases: set[str], functions: list[Any]) -> set[str] | None:
    """The flags of all versions of a function together; None if none is shown to add nodes."""
    may_call = not any(UNSAFE_NAME.fullmatch(alias) for alias in aliases)
    found = [_measure_one(function, may_call) for function in functions]
    flags = [each for each in found if each is not None]
    return set().union(*flags) if flags else None


def _measure_one(function: Any, may_call: bool) -> set[str] | None:
    if op_type := wrapped_op_type(function):
        return primitive_flags(op_type)
    if not (may_call and inspect.unwrap(function).__module__.startswith(SAFE_MODULES)):
        return None
    observation = probe(function)
    if observation is not None:
        return set(observation.flags) if observation.adds_nodes else None
    # TensorFlow gives dispatch support to the functions that take and return tensors.
    return set() if hasattr(function, "_tf_fallback_dispatchers") else None


def _corrected_entry(aliases: set[str], flags: set[str]) -> Entry:
    flags = flags | {flag for flag, names in EXTRA_FLAGS.items() if not aliases.isdisjoint(names)}
    if any(ASSERTION.fullmatch(alias) for alias in aliases):
        flags.add("stateful")
    if any(alias.startswith("metrics.") for alias in aliases):
        flags.add("distinct")
    old_spellings = {old for old, current in RENAMED.items() if current in aliases}
    return Entry(shortest(aliases), aliases | old_spellings, flags)
