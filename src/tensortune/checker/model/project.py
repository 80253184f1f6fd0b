"""Link the summaries of a project's files."""

from collections.abc import Callable, Iterator

from tensortune.checker.knowledge.tensorflow import PACKAGES
from tensortune.checker.model.callers import find_callers
from tensortune.checker.model.evaluate import evaluate
from tensortune.checker.model.modules import Modules
from tensortune.checker.model.program import Body, File, Program
from tensortune.checker.model.versions import Release, names_show_version_1
from tensortune.checker.summary import Summary


class Project:
    def __init__(
        self, name: str, summaries: dict[str, Summary], declared: Callable[[str], Release]
    ) -> None:
        """`declared` gives the release that settings or requirements name for a file's path."""
        self.program = Program(summaries, evaluate, find_callers)
        self.groups = Modules(self.program, name).form_groups()
        self._declared = declared

    def bodies_mentioning(self, names: tuple[str, ...], paths: set[str]) -> Iterator[Body]:
        """Yield the bodies with any of the names that can affect the paths and reach TensorFlow."""
        for group in self.groups:
            if PACKAGES & group.packages and any(file.path in paths for file in group.files):
                yield from dict.fromkeys(body for name in names for body in group.mentioning(name))

    def release(self, file: File) -> Release:
        declared = self._declared(file.path)
        if declared is Release.UNKNOWN and names_show_version_1(file):
            return Release.BEFORE_2_5
        return declared
