"""Put rewritten code into the model's functions for a while, under whatever names they go."""

import ast
import gc
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import CodeType, FunctionType

from tensortune.optimize.targets.pytorch.syntax import Line, codes_in, defines, parsed
from tensortune.optimize.targets.torchscript.control_flow import operators
from tensortune.optimize.targets.torchscript.control_flow.calls import callee
from tensortune.optimize.targets.torchscript.control_flow.expressions import (
    CALLEE,
    STANDINS,
    Expressions,
)
from tensortune.optimize.targets.torchscript.control_flow.statements import rewrite


@contextmanager
def patch_functions(codes: Sequence[CodeType], unfolded: Collection[Line]) -> Iterator[None]:
    """Rewrite the functions with these codes during the block. Those without a source stay."""
    referrers = gc.get_referrers(*codes) if codes else []
    with ExitStack() as undoing:
        for function in (each for each in referrers if isinstance(each, FunctionType)):
            old = function.__code__
            lines = {line.number for line in unfolded if line.file == old.co_filename}
            if old in codes and (new := _compile(old, lines)):
                function.__code__ = new
                undoing.callback(setattr, function, "__code__", old)
                for name, value in ((STANDINS, operators), (CALLEE, callee)):
                    function.__globals__[name] = value
                    undoing.callback(function.__globals__.pop, name, None)
        yield


def _compile(old: CodeType, unfolded: Collection[int]) -> CodeType | None:
    """Return the rewritten code. Compiling the whole file keeps its class and free variables."""
    tree = parsed(old.co_filename)
    for node in list(ast.walk(tree)):
        if defines(node, old):
            rewrite(node, unfolded)
        elif isinstance(node, ast.Lambda) and node.lineno == old.co_firstlineno:
            node.body = Expressions("").visit(node.body)
    whole = compile(ast.fix_missing_locations(tree), old.co_filename, "exec", dont_inherit=True)
    found = [each for each in codes_in(whole) if _identity(each) == _identity(old)]
    return found[0] if len(found) == 1 else None


def _identity(code: CodeType) -> tuple[object, ...]:
    return code.co_qualname, code.co_firstlineno, code.co_freevars
