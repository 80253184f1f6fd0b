"""Which TensorFlow a file is written for."""

from enum import Enum

from tensortune.checker.knowledge.catalogue import major_version_of, version_marker_words
from tensortune.checker.knowledge.tensorflow import GRAPH_MODE_WORDS
from tensortune.checker.model.origins import external_names
from tensortune.checker.model.program import File, Group, remembered
from tensortune.checker.summary import Tag


class Release(Enum):
    """TensorFlow 2.5 began to run stateless maps in parallel by itself."""

    BEFORE_2_5 = 0
    FROM_2_5 = 1
    UNKNOWN = 2


@remembered
def _majors_named(file: File) -> set[int]:
    """Return the major versions whose own names the file uses."""
    found: set[int] = set()
    for word in sorted(version_marker_words().intersection(file.summary.mentions)):
        for body in file.mentioning(word):
            for read in body.frame.named(word, Tag.ATTR, Tag.IMPORT):
                if read.root.tag in (Tag.FREE, Tag.IMPORT):
                    majors = set(map(major_version_of, external_names(read)))
                    if len(majors) == 1:
                        found.update(filter(None, majors))
    for _, module, _ in file.summary.imports:
        found.update(filter(None, [major_version_of(module)]))
    return found


@remembered
def _is_all_version_1(group: Group) -> bool:
    found: set[int] = set()
    for file in group.files:
        found |= _majors_named(file)
        if 2 in found:
            return False
    return found == {1}


def names_show_version_1(file: File) -> bool:
    """The file's own names decide; without any, those of the files that it works with."""
    own = _majors_named(file)
    return own == {1} if own else _is_all_version_1(file.group)


def builds_graphs(file: File) -> bool:
    """Whether the file uses the session-era API."""
    return not GRAPH_MODE_WORDS.isdisjoint(file.summary.mentions) or _majors_named(file) == {1}
