"""Points-to sets of the results of calls."""

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.calls import (
    MANY_TARGETS,
    Target,
    context_insensitive_frame,
    enter,
    object_targets,
    targets,
)
from tensortune.checker.semantic.containers import (
    DICT_ITEMS,
    DICT_VIEWS,
    GENERATED,
    dict_parts,
    elements_of,
    result_of_get,
)
from tensortune.checker.semantic.framework import Transform
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.path_conditions import is_skipped
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Allocation,
    Class,
    Compiled,
    External,
    Function,
    Instance,
    Member,
    Partial,
    Super,
    constants,
    distinct,
    identity,
    kind_of,
    union,
)
from tensortune.checker.semantic.points_to.types import arithmetic, refine
from tensortune.checker.semantic.program import Arguments, Body, Pointee, PointsToSet, Value
from tensortune.checker.semantic.query.memo import fixpoint


def call_result(call: Value) -> PointsToSet:
    """Return the points-to set of a CALL: the union over its targets."""
    callees = call.callee.points_to
    only = callees[0] if len(callees) == 1 else None
    if call.is_decoration:
        if type(only) is Function and not only.closure.entry and not _may_wrap(only.body):
            return call.decorated.points_to
    elif type(only) is External and (kind := call.program.frameworks.result_kind(only.name)):
        # The commonest call needs no look at its arguments.
        return (Allocation(kind, call, only.name),)
    called = targets(call)
    if len(called) > MANY_TARGETS:
        called = [t._replace(callee=UNKNOWN) if _is_code(t.callee) else t for t in called]
    found = distinct([pointee for target in called for pointee in result(call, target)])
    return _decorated(call, found) if call.is_decoration else found


def _is_code(callee: Pointee) -> bool:
    return type(callee) is Function or type(callee) is Instance


def _decorated(call: Value, results: PointsToSet) -> PointsToSet:
    """Take a decorator to return what it was given, unless it is shown to do something else."""
    given = call.decorated.points_to
    same = {identity(pointee) for pointee in given}
    changed = [o for o in results if identity(o) not in same and _changes_calls(o)]
    return (*changed, *(o for o in results if identity(o) in same)) if changed else given


@fixpoint(False)
def _may_wrap(decorator: Body) -> bool:
    """Whether a decorator changes a function's calls. Trying it on itself answers for all uses."""
    definition = decorator.definition
    (itself,) = definition.points_to
    results = _returned(definition, Target(itself, Arguments((definition,))))
    return any(pointee != itself and _changes_calls(pointee) for pointee in results)


def _changes_calls(wrapper: Pointee) -> bool:
    """Whether a wrapper compiles the function, or does not just hand its own arguments to it."""
    if type(wrapper) is not Function:
        return type(wrapper) is Compiled
    frame = context_insensitive_frame(wrapper.body)
    names = {n for n, indices in wrapper.closure.body.code.bindings.items() if indices == [0]}
    for call in frame.tagged(Tag.CALL):
        callee, *given = call.operands
        if callee.tag == Tag.FREE and callee.identifier in names:
            parts = [part.inner if part.is_op("star") else part for part in given]
            if all(part.tag == Tag.PARAM for part in parts):
                return False
    return True


def result(call: Value, target: Target) -> PointsToSet:
    """Return what one of a call's targets returns."""
    callee = target.callee
    if type(callee) is External:
        return _library_function(call, callee.name, target.arguments)
    if type(callee) is Function:
        return _returned(call, target)
    if type(callee) is Member:
        return _library_method(call, callee, target.arguments)
    if type(callee) is Class:
        return (Instance(callee.body, True),)
    if type(callee) is Compiled:
        return (callee._replace(site=call, function=target.arguments.get(0)),)
    if type(callee) is Instance:
        methods = object_targets(target, call.callee)
        methods = methods if len(methods) <= MANY_TARGETS else []
        returned = [o for m in methods if type(m.callee) is Function for o in _returned(call, m)]
        return distinct(returned) if methods else ANYTHING
    if type(callee) is Allocation and (kind := call.program.frameworks.call_kinds.get(callee.kind)):
        return (Allocation(kind, call),)
    return () if kind_of(callee) is Kind.NONE else _by_method_name(call)


def _by_method_name(call: Value) -> PointsToSet:
    """Return the result of a method that has one meaning, whatever the receiver."""
    kind = call.program.frameworks.kind_by_method(call) if call.method else None
    return (Allocation(kind, call, call.method),) if kind else ANYTHING


def _returned(call: Value, target: Target) -> PointsToSet:
    """Return what one of the project's functions returns, in the context of this call."""
    frame = enter(call, target, for_result=True)
    assert frame is not None
    if Tag.YIELD in frame.body.by_tag:
        return (Allocation(Kind.STREAM, call, GENERATED),)
    returns = frame.tagged(Tag.RETURN)
    if len(returns) > 1:
        returns = [result for result in returns if not is_skipped(result)]
    if not returns:
        return (Allocation(Kind.NONE),)
    found = refine(union(r.returned for r in returns), returns[0], frame.body.code.returns)
    if target.compiled and (kind := target.compiled.transform.staged_result):
        return distinct([o if kind_of(o) is Kind.TUPLE else Allocation(kind, call) for o in found])
    return found


def _library_function(call: Value, name: str, arguments: Arguments) -> PointsToSet:
    frameworks = call.program.frameworks
    if kind := frameworks.result_kind(name):
        return (Allocation(kind, call, name),)
    if transform := next((each for each in frameworks.transforms if each.is_named(name)), None):
        return _transformed(call, name, transform, arguments)
    if (found := frameworks.function_result(call, name, arguments)) is not None:
        return found
    first = arguments.get(0, "func")
    if name == "builtins.super":
        return _super(call)
    if first is None:
        return (Allocation(Kind.OPAQUE, call, name),)
    if name == "functools.partial":
        return (Partial(first, arguments._replace(positional=arguments.positional[1:])),)
    if name in frameworks.wrappers or name in frameworks.plain_decorators:
        return first.points_to
    if name in ("builtins.next", "random.choice"):
        return elements_of(first)
    if name in stdlib.ARITHMETIC:
        return _python_arithmetic(call, name, arguments.positional)
    if name.startswith(("builtins.", "pickle.", "typing.")):
        return ANYTHING
    return (Allocation(Kind.OPAQUE, call, name),)


def _python_arithmetic(call: Value, name: str, operands: tuple[Value, ...]) -> PointsToSet:
    if name == "builtins.round" and len(operands) == 1:
        return (Allocation(Kind.INT, call, name),)
    if len(operands) == 1 and name != "builtins.abs":
        return arithmetic(call, name, [elements_of(operands[0])])
    return arithmetic(call, name, [operand.points_to for operand in operands])


def _transformed(call: Value, name: str, transform: Transform, arguments: Arguments) -> PointsToSet:
    function = arguments.get(0, transform.parameter)
    if transform.staged_result is None:
        return function.points_to if function else (Allocation(Kind.OPAQUE, call, name),)
    given = function if function and constants(function) != [None] else None
    return (Compiled(call, given, arguments, transform),)


def _super(call: Value) -> PointsToSet:
    frame = call.frame
    while frame.body.owner is None and frame.closure:
        frame = frame.closure
    if frame.body.owner is None or not frame.body.code.parameters:
        return ANYTHING
    receiver = frame.value(0)
    return tuple(Super(frame.body.owner, receiver, pointee) for pointee in receiver.points_to)


def _library_method(call: Value, method: Member, arguments: Arguments) -> PointsToSet:
    owner, name, receiver = method
    frameworks = call.program.frameworks
    if kind := frameworks.method_kinds.get((owner, name)):
        return (Allocation(kind, call, name),)
    if owner is Kind.DICT and (name in DICT_VIEWS or name in DICT_ITEMS):
        return (Allocation(Kind.STREAM, call, name),)
    if name in ("pop", "popleft") and owner in (Kind.LIST, Kind.DICT):
        return dict_parts(receiver, True)
    if name == "get" and owner is Kind.DICT:
        found = result_of_get(call, receiver, arguments)
    else:
        found = frameworks.method_result(call, owner, name, receiver, arguments)
    return _by_method_name(call) if found is None else found
