"""Which TensorFlow a file is written for."""

from enum import Enum

from tensortune.checker.knowledge.catalogue import major_version_of, version_marker_words
from tensortune.checker.knowledge.tensorflow import GRAPH_MODE_WORDS
from tensortune.checker.model.guards import guards, tests_environment
from tensortune.checker.model.names import library_names
from tensortune.checker.model.program import File, Group, Value, remembered
from tensortune.checker.summary import Block, Tag


class Release(Enum):
    """TensorFlow 2.5 began to run stateless maps in parallel by itself."""

    BEFORE_2_5 = 0
    FROM_2_5 = 1
    UNKNOWN = 2


@remembered
def _names_only_in(file: File, major: int) -> bool:
    """Whether the file uses a name that only this major version has."""
    if any(major_version_of(module) == major for _, module, _ in file.summary.imports):
        return True
    return any(
        set(map(major_version_of, library_names(read))) == {major} and not _is_shim(read)
        for word in sorted(version_marker_words(major).intersection(file.summary.mentions))
        for body in file.mentioning(word)
        for read in body.frame.named(word, Tag.ATTR, Tag.IMPORT)
    )


def _is_shim(read: Value) -> bool:
    """Whether the name is one side of code that serves both versions."""
    in_handler = any(region.kind == Block.HANDLER for _, region in read.regions())
    return in_handler or any(tests_environment(guard.test) for guard in guards(read))


@remembered
def _any_names_only_in(group: Group, major: int) -> bool:
    return any(_names_only_in(file, major) for file in group.files)


def names_show_version_1(file: File) -> bool:
    """The file's own names decide; without any, those of the files that it works with."""
    if _names_only_in(file, 1) or _names_only_in(file, 2):
        return not _names_only_in(file, 2)
    if "v1" in file.summary.mentions or "v2" in file.summary.mentions:
        return False  # It is written for both.
    return not _any_names_only_in(file.group, 2) and _any_names_only_in(file.group, 1)


def builds_graphs(file: File) -> bool:
    """Whether the file uses the session-era API."""
    return not GRAPH_MODE_WORDS.isdisjoint(file.summary.mentions) or _names_only_in(file, 1)
