"""Describe Python's own functions to the analysis, in the same way as any framework's."""

from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.framework import Callback, Framework
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import External
from tensortune.checker.semantic.program import Arguments, Pointee, Value


def _varies(name: str) -> bool | None:
    return False if stdlib.is_pure(name) else stdlib.is_draw(name) or None


def _callback(call: Value, callee: Pointee, arguments: Arguments) -> Callback | None:
    function = arguments.get(0) if callee == External("builtins.map") else None
    return Callback(function, is_mapped=True) if function else None


FRAMEWORK = Framework(
    reserved_packages=stdlib.words("tqdm six builtins functools itertools sys os"),
    result_kind=stdlib.RESULTS.get,
    method_kinds={
        **{(Kind.STR, method): Kind.STR for method in stdlib.STRING_METHODS},
        (Kind.STR, "split"): Kind.LIST,
    },
    kind_by_method=lambda call: Kind.PARSED_OPTIONS if call.method == "parse_args" else None,
    element_kinds={Kind.RANGE: Kind.INT, Kind.STR: Kind.STR},
    wrappers=stdlib.COPIES,
    plain_decorators=stdlib.PLAIN_DECORATORS,
    same_elements=stdlib.SAME_ELEMENTS,
    method_names=stdlib.METHODS,
    varies=_varies,
    callback=_callback,
)
