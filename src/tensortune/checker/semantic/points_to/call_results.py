"""What a call returns."""

from tensortune.checker.frameworks.models.model_api import library_kind
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.calls import (
    MANY_TARGETS,
    Target,
    blind_frame,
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
    item,
)
from tensortune.checker.semantic.kinds import GRAPH_VALUES, Kind
from tensortune.checker.semantic.path_conditions import is_skipped
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Class,
    Compiled,
    External,
    Function,
    Instance,
    Made,
    Member,
    Partial,
    Super,
    constants,
    distinct,
    identity,
    is_a,
    kind_of,
    union,
)
from tensortune.checker.semantic.points_to.types import arithmetic, refined
from tensortune.checker.semantic.program import Arguments, Body, Origin, Origins, Value
from tensortune.checker.semantic.query.memo import solved

TELLING_METHODS = {
    "parse_args": Kind.SETTINGS,
    "as_dataset": Kind.SPLITS,
    **dict.fromkeys(tf_api.ITERATOR_MAKERS, Kind.DATA_ITERATOR),
}


def call_result(call: Value) -> Origins:
    callees = call.operand(0).origins
    only = callees[0] if len(callees) == 1 else None
    if call.is_decoration:
        if type(only) is Function and not only.closure.entry and not _may_wrap(only.body):
            return call.operand(1).origins
    elif type(only) is External and (kind := library_kind(only.name)):
        return (Made(kind, call, only.name),)  # The commonest call needs no look at its arguments.
    called = targets(call)
    if len(called) > MANY_TARGETS:
        called = [t._replace(callee=UNKNOWN) if _is_code(t.callee) else t for t in called]
    found = distinct([origin for target in called for origin in result(call, target)])
    return _decorated(call, found) if call.is_decoration else found


def _is_code(callee: Origin) -> bool:
    return type(callee) is Function or type(callee) is Instance


def _decorated(call: Value, results: Origins) -> Origins:
    """Take a decorator to return what it was given, unless it is shown to do something else."""
    given = call.operand(1).origins
    same = {identity(origin) for origin in given}
    changed = [o for o in results if identity(o) not in same and _changes_calls(o)]
    return (*changed, *(o for o in results if identity(o) in same)) if changed else given


@solved(False)
def _may_wrap(decorator: Body) -> bool:
    """Whether a decorator changes a function's calls. Trying it on itself answers for all uses."""
    definition = decorator.definition
    (itself,) = definition.origins
    results = _returned(definition, Target(itself, Arguments((definition,))))
    return any(origin != itself and _changes_calls(origin) for origin in results)


def _changes_calls(wrapper: Origin) -> bool:
    """Whether a wrapper compiles the function, or does not just hand its own arguments to it."""
    if type(wrapper) is not Function:
        return type(wrapper) is Compiled
    frame = blind_frame(wrapper.body)
    names = {n for n, indices in wrapper.closure.body.code.bindings.items() if indices == [0]}
    for call in frame.tagged(Tag.CALL):
        callee, *given = call.operands
        if callee.tag == Tag.FREE and callee.label in names:
            parts = [part.operand(0) if part.is_op("star") else part for part in given]
            if all(part.tag == Tag.PARAM for part in parts):
                return False
    return True


def result(call: Value, target: Target) -> Origins:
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
        return (Compiled(call, target.arguments.get(0), callee.options),)
    if type(callee) is Instance:
        methods = object_targets(target, call.operand(0))
        methods = methods if len(methods) <= MANY_TARGETS else []
        returned = [o for m in methods if type(m.callee) is Function for o in _returned(call, m)]
        return distinct(returned) if methods else ANYTHING
    if kind_of(callee) is Kind.MODULE:
        return (Made(Kind.TORCH, call),)
    if kind_of(callee) is Kind.OWNER:
        return (Made(Kind.TENSORS, call),)
    return () if kind_of(callee) is Kind.NONE else _by_method_name(call)


def _by_method_name(call: Value) -> Origins:
    """Some calls have one meaning, whatever the receiver."""
    name = call.method or ""
    if name in tf_api.DATASET_STEPS and _is_tuned_step(call):
        return (Made(Kind.DATASET, call, name),)
    kind = TELLING_METHODS.get(name)
    return (Made(kind, call, name),) if kind else ANYTHING


def _is_tuned_step(call: Value) -> bool:
    return "num_parallel_calls" in call.label or any(
        argument.name == "AUTOTUNE" for argument in call.operands[1:]
    )


def _returned(call: Value, target: Target) -> Origins:
    frame = enter(call, target, for_result=True)
    assert frame is not None
    if Tag.YIELD in frame.body.by_tag:
        return (Made(Kind.STREAM, call, GENERATED),)
    returns = frame.tagged(Tag.RETURN)
    if len(returns) > 1:
        returns = [result for result in returns if not is_skipped(result)]
    if not returns:
        return (Made(Kind.NONE),)
    found = refined(union(r.operand(0) for r in returns), returns[0], frame.body.code.returns)
    if target.compiled:
        return distinct(
            [o if kind_of(o) is Kind.TUPLE else Made(Kind.TENSORS, call) for o in found]
        )
    return found


def _library_function(call: Value, name: str, arguments: Arguments) -> Origins:
    if kind := library_kind(name):
        return (Made(kind, call, name),)
    first = arguments.get(0, "model" if name == torch_api.COMPILE else "func")
    if tf_api.api_name(name) in tf_api.COMPILERS:
        given = first if first and constants(first) != [None] else None
        return (Compiled(call, given, arguments),)
    if name.startswith("numpy."):
        return _numpy(call, name, arguments)
    if name == "builtins.super":
        return _super(call)
    if first is None:
        return (Made(Kind.FOREIGN, call, name),)
    if name == "functools.partial":
        return (Partial(first, arguments._replace(positional=arguments.positional[1:])),)
    if name in stdlib.COPIES or name in stdlib.PLAIN_DECORATORS or name in torch_api.WRAPPERS:
        return first.origins
    if name in ("builtins.next", "random.choice"):
        return elements_of(first)
    if name in stdlib.ARITHMETIC:
        return _python_arithmetic(call, name, arguments.positional)
    if name.startswith(("builtins.", "pickle.", "typing.")):
        return ANYTHING
    return (Made(Kind.FOREIGN, call, name),)


def _python_arithmetic(call: Value, name: str, operands: tuple[Value, ...]) -> Origins:
    if name == "builtins.round" and len(operands) == 1:
        return (Made(Kind.INT, call, name),)
    if len(operands) == 1 and name != "builtins.abs":
        return arithmetic(call, name, [elements_of(operands[0])])
    return arithmetic(call, name, [operand.origins for operand in operands])


def _numpy(call: Value, name: str, arguments: Arguments) -> Origins:
    if name.startswith("numpy.random."):
        return _draw(call, name.rpartition(".")[2], arguments)
    return (Made(Kind.ARRAY, call, name),)


def _draw(call: Value, name: str, arguments: Arguments) -> Origins:
    position, kind = stdlib.SIZE_POSITION.get(name, (None, Kind.ARRAY))
    if name == "choice" and (among := arguments.get(0, "a")) and is_a(among, (Kind.INT,)):
        position, kind = 1, Kind.INT
    if arguments.spread or arguments.get(position, "size", "dtype"):
        kind = Kind.ARRAY
    return (Made(kind, call, f"numpy.random.{name}"),)


def _super(call: Value) -> Origins:
    frame = call.frame
    while frame.body.owner is None and frame.closure:
        frame = frame.closure
    if frame.body.owner is None or not frame.body.code.parameters:
        return ANYTHING
    receiver = frame.value(0)
    return tuple(Super(frame.body.owner, receiver, origin) for origin in receiver.origins)


def _library_method(call: Value, method: Member, arguments: Arguments) -> Origins:
    owner, name, receiver = method
    if owner is Kind.SPLITS and name in tf_api.DATASET_STEPS:
        owner = Kind.DATASET
    if kind := tf_api.METHOD_RESULTS.get(owner, {}).get(name):
        return (Made(kind, call, name),)
    if owner is Kind.ARRAY:
        return (Made(Kind.ARRAY, call, name),)
    if owner is Kind.TORCH:
        return (Made(torch_api.TENSOR_METHOD_RESULTS.get(name, Kind.TORCH), call, name),)
    if owner in (Kind.MODULE, Kind.OWNER) and name in torch_api.RETURN_THE_MODULE:
        return receiver.origins
    if owner is Kind.GENERATOR:
        return _draw(call, name, arguments)
    if owner is Kind.STR and name in stdlib.STRING_METHODS:
        return (Made(Kind.STR, call, name),)
    if owner is Kind.STR and name == "split":
        return (Made(Kind.LIST, call, name),)
    if owner is Kind.DICT and (name in DICT_VIEWS or name in DICT_ITEMS):
        return (Made(Kind.STREAM, call, name),)
    if name == "get" and owner in (Kind.DICT, Kind.SPLITS) and arguments.positional:
        key, *fallback = arguments.positional
        found: list[Origin] = [*item(receiver, constants(key), call), *union(fallback)]
        return distinct(found)
    if name in ("pop", "popleft") and owner in (Kind.LIST, Kind.DICT):
        return dict_parts(receiver, True)
    if owner in GRAPH_VALUES and name == "numpy":
        return (Made(Kind.ARRAY, call, name),)
    if owner is Kind.SESSION and name == "as_default":
        return receiver.origins
    return _by_method_name(call)
