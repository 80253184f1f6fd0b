"""What a rule is given: one part of a project, linked."""

from collections.abc import Callable

from tensortune.checker.frameworks.tensorflow.versions import Release, release_of
from tensortune.checker.frontend.ir import Part
from tensortune.checker.semantic.callers import find_callers
from tensortune.checker.semantic.points_to.evaluate import evaluate
from tensortune.checker.semantic.program import File, Program


class Project:
    def __init__(self, part: Part, declared: Callable[[str], Release]) -> None:
        """`declared` gives the release that settings or requirements name for a file's path."""
        self.program = Program(part, evaluate, find_callers, declared)
        self.declared = declared

    def release(self, file: File) -> Release:
        return release_of(file)
