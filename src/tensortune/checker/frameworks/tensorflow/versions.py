"""Which TensorFlow a file is written for."""

from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import keras_backend
from tensortune.checker.frameworks.tensorflow.catalogue import (
    major_version_of,
    version_marker_words,
)
from tensortune.checker.frameworks.tensorflow.tf_api import GRAPH_MODE_WORDS
from tensortune.checker.frontend.ir import STAR_IMPORT, Block, Tag
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.names import library_names, reads_named
from tensortune.checker.semantic.path_conditions import guards, is_environment_test
from tensortune.checker.semantic.program import File, Group, Value
from tensortune.checker.semantic.query.memo import memoized


class Release(NamedTuple):
    """The range of releases that code may run on, by major and minor number."""

    oldest: tuple[int, int] = (0, 0)
    newest: tuple[int, int] = (99, 0)

    def is_from(self, major: int, minor: int) -> bool:
        """Whether the code is shown to run only on this release or later ones."""
        return self.oldest >= (major, minor)

    def is_before(self, major: int, minor: int) -> bool:
        """Whether the code is shown to run only on earlier releases."""
        return self.newest < (major, minor)


@memoized
def may_name_tensorflow(file: File) -> bool:
    """Whether the file imports TensorFlow, or anything under its usual names."""
    return any(name in file.ir.mentions for name in ("tf", "tf1", "tensorflow")) or any(
        module.startswith("tensorflow") or name == STAR_IMPORT
        for _, module, name in file.ir.imports
    )


@memoized
def _names_only_in(file: File, major: int) -> bool:
    """Whether the file uses a name that only this major version has."""
    if any(major_version_of(module) == major for _, module, _ in file.ir.imports):
        return True
    return may_name_tensorflow(file) and any(
        set(map(major_version_of, library_names(read))) == {major} and not _is_shim(read)
        for word in _marker_words(file, major)
        for body in file.mentioning(word)
        for read in body.frame.named(word, Tag.ATTR, Tag.IMPORT)
    )


def _marker_words(file: File, major: int) -> list[str]:
    """Return the last words of one major version's names that a file may use.

    Words such as `split` are everywhere, so the file must name their module too.
    """
    markers, mentions = version_marker_words(major), file.ir.mentions
    imported = {"", *(word for _, module, _ in file.ir.imports for word in module.split("."))}
    return [
        word
        for word in sorted(markers.keys() & mentions.keys())
        if any(before in imported or before in mentions for before in markers[word])
    ]


def _is_shim(read: Value) -> bool:
    """Whether the name is one side of code that serves both versions.

    For example:

        try: session = tf.compat.v1.Session()
        except AttributeError: session = tf.Session()
    """
    in_handler = any(region.kind == Block.HANDLER for _, region in read.regions())
    return in_handler or any(is_environment_test(guard.test) for guard in guards(read))


def _serves_both(file: File) -> bool:
    return "v1" in file.ir.mentions or "v2" in file.ir.mentions


@memoized
def _is_mostly_version_1(group: Group) -> bool:
    """Whether the files are for TensorFlow 1. A few leftovers in ported code do not count."""
    files = list(filter(may_name_tensorflow, group.files))
    ported = sum(map(_serves_both, files))
    if ported * 2 > len(files) or any(_names_only_in(file, 2) for file in files):
        return False
    old = (file for file in group.files if _names_only_in(file, 1))
    return any(count > ported for count, _ in enumerate(old, 1))


def names_show_version_1(file: File) -> bool:
    """Whether a file's names, or else those of its group, exist only in TensorFlow 1."""
    if _names_only_in(file, 2):
        return False
    return _names_only_in(file, 1) or (not _serves_both(file) and _is_mostly_version_1(file.group))


@memoized
def builds_graphs(file: File) -> bool:
    """Whether the file uses the session-era API."""
    return any(word in file.ir.mentions for word in GRAPH_MODE_WORDS) or _names_only_in(file, 1)


def release_of(file: File) -> Release:
    """Return the releases that a file may run on, by its declaration and by the names it uses."""
    declared = declared_release(file)
    is_open = not (declared.is_from(2, 0) or declared.is_before(2, 0))
    return Release(declared.oldest, (1, 15)) if is_open and names_show_version_1(file) else declared


@memoized
def runs_keras_graphs(file: File) -> bool:
    """Whether Keras is shown to build one graph and run a session, as under TensorFlow 1."""
    if is_mentioned_with(file, keras_backend.GRAPH_MODE_SWITCHES):
        return True
    is_old = _names_only_in(file, 1) and not _names_only_in(file, 2)
    release = Release(newest=(1, 15)) if is_old else release_of(file)  # Whatever others need.
    if release.is_from(2, 0) or is_mentioned_with(file, ["enable_eager_execution"]):
        return False
    if release.is_before(2, 0):
        return True
    return _has_keras_session(file.group) and is_mentioned_with(
        file, keras_backend.SESSION_FUNCTIONS
    )


@memoized
def _has_keras_session(group: Group) -> bool:
    return any(
        name.startswith(("keras.backend.", "tensorflow.keras.backend."))
        for word in sorted(keras_backend.SESSION_FUNCTIONS)
        for body in group.mentioning(word)
        for read in reads_named(body, word)
        for name in library_names(read)
    )


def declared_release(file: File) -> Release:
    """Return the release that the settings or the requirements name for a file."""
    release: Release = file.program.declared(file.path)
    return release
