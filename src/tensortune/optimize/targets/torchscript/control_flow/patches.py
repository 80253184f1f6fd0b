"""Put rewritten code into the model's functions for a while, under whatever names they go."""

import ast
import gc
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import CodeType, FunctionType

from tensortune.optimize.targets.pytorch.syntax import Line, parsed
from tensortune.optimize.targets.torchscript.control_flow import operators
from tensortune.optimize.targets.torchscript.control_flow.calls import callee
from tensortune.optimize.targets.torchscript.control_flow.expressions import (
    CALLEE,
    STANDINS,
    Expressions,
)
from tensortune.optimize.targets.torchscript.control_flow.statements import rewrite


@contextmanager
def rewritten(codes: Sequence[CodeType], unfolded: Collection[Line]) -> Iterator[None]:
    """Code without a source is left as it is."""
    functions = (
        [each for each in gc.get_referrers(*codes) if isinstance(each, FunctionType)]
        if codes
        else []
    )
    with ExitStack() as undoing:
        for function in functions:
            old = function.__code__
            lines = {line.number for line in unfolded if line.file == old.co_filename}
            if old in codes and (new := _compiled(old, lines)):
                function.__code__ = new
                undoing.callback(setattr, function, "__code__", old)
                for name, value in ((STANDINS, operators), (CALLEE, callee)):
                    function.__globals__[name] = value
                    undoing.callback(function.__globals__.pop, name, None)
        yield


def _compiled(old: CodeType, unfolded: Collection[int]) -> CodeType | None:
    """The whole file is compiled, which keeps the function's class and its free variables."""
    tree = parsed(old.co_filename)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef) and node.name == old.co_name:
            if (
                min([node.lineno, *(each.lineno for each in node.decorator_list)])
                == old.co_firstlineno
            ):
                rewrite(node, unfolded)
        elif isinstance(node, ast.Lambda) and node.lineno == old.co_firstlineno:
            node.body = Expressions("").visit(node.body)
    whole = compile(ast.fix_missing_locations(tree), old.co_filename, "exec", dont_inherit=True)
    found = [each for each in _nested(whole) if _identity(each) == _identity(old)]
    return found[0] if len(found) == 1 else None


def _nested(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _nested(each)


def _identity(code: CodeType) -> tuple[object, ...]:
    return code.co_qualname, code.co_firstlineno, code.co_freevars
