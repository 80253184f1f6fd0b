"""Look up TensorFlow's graph-building calls without importing TensorFlow.

The data in catalogue.json is written by tools/derive_catalogue.py.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PACKAGE = "tensorflow."
_COMPAT_PREFIXES = re.compile(r"(?:compat\.v[12](?:\.|$))*")


class Op(NamedTuple):
    """A function or class that adds nodes to the graph when called."""

    name: str
    """The shortest public alias. The 1.x and 2.x functions of one name share an entry."""
    stateful: bool
    """Touches state, files or Python, prints or asserts. Implied by random and by distinct."""
    random: bool
    """Draws from a stateful generator."""
    distinct: bool
    """Makes a separate object on purpose, such as a variable or a placeholder."""
    constant: bool
    """Only builds a constant from its arguments."""
    several: bool
    """Returns, or may return, a Python list, tuple or dict."""


class _Catalogue(NamedTuple):
    aliases: dict[str, str]
    internal: dict[str, str]
    ops: dict[str, str]
    versions: dict[str, int]


@cache
def _catalogue() -> _Catalogue:
    return _Catalogue(**json.loads(Path(__file__).with_suffix(".json").read_bytes()))


def short_name(qualified: str) -> str | None:
    """Return the public name below `tensorflow` and any `compat`; None for other packages."""
    if not qualified.startswith(_PACKAGE):
        return None
    name = _COMPAT_PREFIXES.sub("", qualified.removeprefix(_PACKAGE), count=1)
    if name.startswith("python."):
        internal = _catalogue().internal
        if known := _listed_prefix(name, internal):
            return internal[known] + name.removeprefix(known)
    return name


def find_op(qualified: str) -> Op | None:
    """Return the op that a dotted name such as `tensorflow.compat.v1.assign` calls, if any."""
    name = short_name(qualified)
    if name is None:
        return None
    name = _catalogue().aliases.get(name, name)
    return _op_named(name) if name in _catalogue().ops else None


def canonical_name(name: str) -> str:
    """Return the `Op.name` of a short name, which has to be in the catalogue."""
    op = find_op(_PACKAGE + name)
    if op is None:
        raise LookupError(f"tf.{name} is not in the catalogue")
    return op.name


def major_version_of(qualified: str) -> int | None:
    """Return 1 or 2 if only that major version has this spelling, or a name that it lies under."""
    if not qualified.startswith(_PACKAGE):
        return None
    versions = _catalogue().versions
    marker = _listed_prefix(qualified.removeprefix(_PACKAGE), versions)
    return versions[marker] if marker else None


@cache
def version_marker_words(major: int) -> dict[str, set[str]]:
    """Map the last word of each name that only this major version has to those before it."""
    found: dict[str, set[str]] = {}
    for name, version in _catalogue().versions.items():
        if version == major:
            *before, last = ("", *name.split("."))
            found.setdefault(last, set()).add(before[-1])
    return found


@cache
def op_words() -> frozenset[str]:
    """Return the last word of every name that `find_op` knows."""
    aliases, internal, ops, _ = _catalogue()
    return frozenset(name.rpartition(".")[2] for name in (*aliases, *internal, *ops))


@cache
def _op_named(name: str) -> Op:
    flags = _catalogue().ops[name].split()
    return Op(name, *(field in flags for field in Op._fields[1:]))


def _listed_prefix(name: str, table: dict[str, str] | dict[str, int]) -> str:
    """Return the longest dotted prefix of `name` that is in `table`; empty if there is none."""
    while name and name not in table:
        name = name.rpartition(".")[0]
    return name
