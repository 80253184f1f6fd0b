"""Tell the decorators that may hide a cache or a compiler from those that cannot."""

from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.calls import decorations
from tensortune.checker.semantic.points_to.objects import Compiled, External, Function, compiled_at
from tensortune.checker.semantic.program import Body, Program
from tensortune.checker.semantic.query.memo import memoized


@memoized
def has_unknown_decorator(function: Body) -> bool:
    """Whether a decorator might compile or cache the function without our seeing it.

    @registry.remember
    def build(): ...
    """
    for call in decorations(function):
        decorator = call.callee
        if decorator.tag == Tag.CALL and not compiled_at(call):
            decorator = decorator.callee
        is_accessor = decorator.name in ("setter", "getter", "command")
        if is_accessor or any(type(pointee) is Compiled for pointee in call.points_to):
            continue
        if not all(_is_plain(pointee, function.program) for pointee in decorator.points_to):
            return True
    return False


def _is_plain(pointee: object, program: Program) -> bool:
    """Whether a decorator is known to be harmless, or is the project's and has no branch."""
    if type(pointee) is External:
        is_listed = pointee.name in program.frameworks.plain_decorators
        return is_listed or pointee.name.partition(".")[0] in stdlib.PLAIN_DECORATOR_PACKAGES
    if type(pointee) is not Function:
        return False
    bodies = [pointee.body]
    for body in bodies:
        bodies += [body.file.body(inner.body_number) for inner in body.frame.tagged(Tag.FUNCTION)]
    return not any(r.kind in (Block.THEN, Block.ELSE) for b in bodies for r in b.code.regions)
