"""Link the summaries of a project's files."""

from collections.abc import Callable

from tensortune.checker.knowledge.tensorflow import PACKAGES
from tensortune.checker.model.callers import find_callers
from tensortune.checker.model.evaluate import evaluate
from tensortune.checker.model.modules import Modules
from tensortune.checker.model.program import File, Group, Program
from tensortune.checker.model.versions import Release, names_show_version_1
from tensortune.checker.summary import Summary


class Project:
    def __init__(
        self, name: str, summaries: dict[str, Summary], declared: Callable[[str], Release]
    ) -> None:
        """`declared` gives the release that settings or requirements name for a file's path."""
        self.program = Program(summaries, evaluate, find_callers)
        self.groups = Modules(self.program, name).form_groups()
        self.declared = declared

    def groups_to_check(self, paths: set[str]) -> list[Group]:
        """Return the groups that hold any of the paths and can reach TensorFlow."""
        return [
            group
            for group in self.groups
            if PACKAGES & group.packages and any(file.path in paths for file in group.files)
        ]

    def release(self, file: File) -> Release:
        declared = self.declared(file.path)
        if declared is Release.UNKNOWN and names_show_version_1(file):
            return Release.BEFORE_2_5
        return declared
