"""Keras models and PyTorch modules, and what a program does with one."""

from collections.abc import Hashable, Iterator

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.tf_api import api_name
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import OWN_STORE, Tag
from tensortune.checker.loops.invariance import Pass
from tensortune.checker.semantic.classes import is_torch_class, lineage
from tensortune.checker.semantic.constant_ints import most_items
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Function,
    Holds,
    Instance,
    Made,
    Member,
    is_a,
    made,
    present,
)
from tensortune.checker.semantic.program import Body, File, Frame, Origin, Value
from tensortune.checker.semantic.query.memo import remembered
from tensortune.checker.semantic.stdlib import ADDING_METHODS
from tensortune.checker.semantic.uses import holders

CALLED, KEPT, STORED = "()", "[]", "="
MODULE_METHODS = ("eval", "train", "parameters", "zero_grad", "load_state_dict", "state_dict")
NETWORK_NAMES = ("model", "net", "network")
KERAS_PACKAGES = ("tensorflow", "keras", "tf_keras")


def is_keras_class(cls: Body) -> bool:
    return any(map(model_api.builds_keras_model, lineage(cls).outside))


def _is_keras_model(origin: Origin) -> bool:
    if type(origin) is Instance:
        return is_keras_class(origin.cls)
    if type(origin) is not Made or origin.kind is not Kind.OWNER:
        return False
    name = api_name(origin.maker or "") or ""
    is_part = any(word in name for word in ("layers.", "metrics.")) or name == "saved_model.load"
    return not is_part and "hub" not in (origin.maker or "")


def is_keras_model(value: Value) -> Holds:
    return Holds.of(map(_is_keras_model, present(value)))


def keras_calls(body: Body, method: str) -> list[Value]:
    return [call for call in calls_named(body, method) if is_keras_call(call)]


def is_keras_call(call: Value) -> Holds:
    """Whether it calls a Keras model's own method. If the type is unknown, the use may show it."""
    if not call.method:
        return Holds.NOT_SHOWN
    if _is_of_unknown_type(call):
        return Holds.SOMETIMES if _is_used_as_keras(call) else Holds.NOT_SHOWN
    return Holds.of(type(o) is Member and _is_model_method(o) for o in call.operand(0).origins)


def _is_model_method(method: Member) -> bool:
    return method.kind is Kind.OWNER and bool(is_keras_model(method.receiver))


def may_be_keras_call(call: Value) -> bool:
    """Whether it is a method of some model, in a file that imports no other library of models."""
    if not _is_of_unknown_type(call) or "model" not in (call.receiver.name or "").lower():
        return False
    file = call.body.file
    if OWN_STORE + "predict" in file.summary.mentions and "keras" not in file.packages:
        return False  # The file's own models have that method.
    packages = file.packages
    return packages.isdisjoint(model_api.OTHER_PREDICTORS) and bool(packages & tf_api.PACKAGES)


def _is_of_unknown_type(call: Value) -> bool:
    return bool(call.method) and set(present(call.receiver)) == {UNKNOWN}


def _is_used_as_keras(call: Value) -> bool:
    if call.body.file.packages.isdisjoint(tf_api.PACKAGES):
        return False
    if call.method == "compile":
        return bool(call.arguments.get(None, "optimizer", "loss"))
    verbose = call.arguments.get(None, "verbose")
    if verbose and verbose.tag == Tag.CONST and type(verbose.label) is int:
        return "ultralytics" not in call.program.packages
    others = sorted(model_api.KERAS_METHODS - {call.method})
    return any(called_on(call.receiver, method) for method in others)


def has_several_outputs(model: Value) -> bool:
    sites = [origin.site for origin in made(model, (Kind.OWNER,)) if origin.site]
    calls = [site for site in sites if site.tag == Tag.CALL]
    outputs = filter(None, (call.arguments.get(1, "outputs", "output") for call in calls))
    return any(is_a(each, (Kind.LIST, Kind.TUPLE)) and most_items(each) != 1 for each in outputs)


def _has_weights(origin: Origin) -> bool:
    if type(origin) is Instance:
        cls = origin.cls
        return is_torch_class(cls) and not torch_api.is_loss_name(cls.name) and _has_parts(cls)
    if type(origin) is not Made or origin.kind is not Kind.MODULE:
        return False
    maker = origin.maker or ""
    if origin.site and (maker in torch_api.TRACERS or maker == torch_api.SCRIPT):
        given = origin.site.arguments.get(0)
        return given is not None and not any(type(o) is Function for o in given.origins)
    return not maker.endswith(torch_api.WEIGHTLESS_MODULES)


@remembered
def _has_parts(cls: Body) -> bool:
    """Whether a module's class makes a parameter, or may run another module."""
    classes, outside = lineage(cls)
    for body in (b for each in classes for b in each.file.mentioning("Parameter")):
        if body.owner in classes:
            return True
    functions = [f for each in classes for f in each.frame.tagged(Tag.FUNCTION)]
    methods = [function.body.file.body(function.label) for function in functions]
    own = {method.name for method in methods}
    calls = (c for m in methods if m.name != "__init__" for c in m.frame.tagged(Tag.CALL))
    return not all(name.endswith("Module") for name in outside) or any(
        (call.operand(0).root.index == 0 and not _is_own(call, own))
        or call.operand(0).tag in (Tag.ELEMENT, Tag.ITEM, Tag.UNPACK)
        for call in calls
    )


def _is_own(call: Value, methods: set[str]) -> bool:
    return call.method in methods and call.receiver.index == 0


def may_use_torch(file: File) -> bool:
    return not file.packages.isdisjoint(torch_api.PACKAGES) or file.packages.isdisjoint(
        KERAS_PACKAGES
    )


def is_torch_network(value: Value) -> bool:
    """Whether it is a module with weights. If its type is unknown, its methods or name show it."""
    origins, file = present(value), value.body.file
    if any(map(_has_weights, origins)):
        return True
    if not all(map(_may_be_module, origins)) or not may_use_torch(file):
        return False
    only_torch = "torch" in file.packages and file.packages.isdisjoint(KERAS_PACKAGES)
    if only_torch and value.name in NETWORK_NAMES and all(o == UNKNOWN for o in origins):
        return True
    if value.tag == Tag.ATTR and value.body.owner:
        bodies = [b for b in file.mentioning(value.label) if b.owner is value.body.owner]
    else:
        bodies = [value.body, *([file.body(0)] if value.tag == Tag.FREE else [])]
    return any(called_on(value, method, body) for body in bodies for method in MODULE_METHODS)


def _may_be_module(origin: Origin) -> bool:
    """Ultralytics' models turn gradients off by themselves."""
    if type(origin) is not Made or origin.kind is not Kind.FOREIGN:
        return origin == UNKNOWN
    source = origin.site.operands[1:2] if origin.site and origin.maker == "torch.hub.load" else []
    names = [origin.maker, *(given.label for given in source)]
    return not any(str(name).startswith("ultralytics") for name in names)


def called_on(value: Value, method: str, body: Body | None = None) -> list[Value]:
    """Return in order the calls of a method on what is spelt like a value, in any one body."""
    body = body or value.body
    if method not in body.by_name:
        return []
    while value.method in torch_api.RETURN_THE_MODULE and value.method != method:
        value = value.receiver
    if value.method == method:
        return [value]
    frame = value.frame if body is value.body else body.frame
    own = frame.bound_to(value.label) if value.tag == Tag.FREE else []
    return _called_on_any(frame, method, *(each.name or each for each in (value, *own)))


@remembered
def _called_on_any(frame: Frame, method: str, *keys: Hashable) -> list[Value]:
    calls = {call for key in keys for call in _calls_by_receiver(frame, method).get(key, ())}
    return sorted(calls, key=lambda call: call.index)


@remembered
def _calls_by_receiver(frame: Frame, method: str) -> dict[Hashable, list[Value]]:
    """Sort the calls of a method by their receivers, also as those are before any `.to(...)`."""
    found: dict[Hashable, list[Value]] = {}
    for call in (call for read in frame.named(method, Tag.ATTR) for call in read.calls):
        forms = [call.receiver]
        while forms[-1].method in torch_api.RETURN_THE_MODULE:
            forms.append(forms[-1].receiver)
        forms += forms[-1].operands[:1] if forms[-1].tag == Tag.CARRIED else ()
        for form in forms:
            found.setdefault(form.name or form, []).append(call)
    return found


def doings(model: Value) -> Iterator[tuple[str, Value]]:
    """Yield each attribute read from a model, or `CALLED`, `KEPT` or `STORED`, with its term."""
    pending = [model]
    for start in pending:
        for held in holders(start):
            for reader in held.readers:
                is_subject = reader.inputs[0] == held.index
                if reader.tag == Tag.ATTR and is_subject:
                    yield reader.label, reader
                    is_same = (
                        reader.label in torch_api.RETURN_THE_MODULE or reader.label == "signatures"
                    )
                    pending += [r for r in reader.readers if is_same and r not in pending]
                elif reader.tag == Tag.CALL and is_subject:
                    yield CALLED, reader
                elif reader.method in ADDING_METHODS or reader.tag in (Tag.STORE_ITEM, Tag.GATHER):
                    yield KEPT, reader
                elif reader.tag in (Tag.STORE_ATTR, Tag.STORE_NAME):
                    yield STORED, reader
                elif reader.method == "load_state_dict":
                    yield reader.method, reader
                    pending += [reader.receiver] * (reader.receiver not in pending)
                elif reader.tag == Tag.ITEM and is_subject and reader not in pending:
                    pending.append(reader)  # A checkpoint's entry, or a signature.


def done_in(each: Pass, model: Value) -> set[str]:
    return {name for name, term in doings(model) if each.runs(term)}


def trainings(each: Pass) -> list[Value]:
    """Return the calls in a pass that may update a model. Others have a `fit` too."""
    calls = [call for call in each.calls_named(model_api.TRAINING) if call.method]
    return [call for call in calls if not _is_foreign(call.receiver)]


def _is_foreign(value: Value) -> bool:
    makers = [origin.maker or "" for origin in value.origins if type(origin) is Made]
    return bool(makers) and all(maker.startswith("sklearn.") for maker in makers)
