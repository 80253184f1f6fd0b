"""Build a `Program` from source text, to ask the semantic layer directly and without any rule."""

from textwrap import dedent

from tensortune.checker.engine.linker import link
from tensortune.checker.engine.rule_runner import build_program
from tensortune.checker.frameworks.tensorflow.versions import Release
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.frontend.lower.bodies import lower_module
from tensortune.checker.frontend.lower.parser import parse
from tensortune.checker.semantic.program import Body, Value


class Snippet:
    """`main.py` and, by keyword, other modules beside it. Each text's code starts on line 1.

    Mark the expression that a test asks about as `probe(expression)`.
    """

    def __init__(self, main: str, **others: str) -> None:
        irs = {
            f"{name}.py": lower_module(parse(dedent(text).lstrip("\n"))).packed()
            for name, text in {"main": main, **others}.items()
        }
        (component,) = link("project", irs)
        self.program = build_program(component, lambda path: Release())
        self.bodies = [
            file.body(number)
            for file in self.program.modules.values()
            for number in range(len(file.ir.headers))
        ]

    def body(self, name: str) -> Body:
        (found,) = [body for body in self.bodies if body.name == name]
        return found

    def calls(self, name: str) -> list[Value]:
        """Return the calls of a name or a method, by file and line."""
        calls = [call for body in self.bodies for call in body.frame.tagged(Tag.CALL)]
        named = [call for call in calls if name in (call.callee.name, _defined_name(call.callee))]
        return sorted(named, key=lambda call: (call.body.file.path, call.line))

    def call(self, name: str) -> Value:
        (found,) = self.calls(name)
        return found

    @property
    def probed(self) -> Value:
        """The argument of the one call of `probe`."""
        return self.call("probe").argument(0)


def _defined_name(callee: Value) -> str | None:
    """SSA drops a local's name, so a function that is called where it is defined has none."""
    if callee.tag == Tag.CLASS:
        return callee.body.file.body(callee.body_number).name
    return callee.defined_function and callee.defined_function.name
