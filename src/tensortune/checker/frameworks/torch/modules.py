"""Recognise PyTorch's modules, and those among them that have weights."""

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.classes import lineage
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.method_calls import called_on
from tensortune.checker.semantic.points_to.objects import UNKNOWN, Function, Instance, Made, present
from tensortune.checker.semantic.program import Body, File, Origin, Value
from tensortune.checker.semantic.query.memo import remembered

MODULE_METHODS = ("eval", "train", "parameters", "zero_grad", "load_state_dict", "state_dict")
NETWORK_NAMES = ("model", "net", "network")
KERAS_PACKAGES = ("tensorflow", "keras", "tf_keras")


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
    methods = [function.body.file.body(function.body_number) for function in functions]
    own = {method.name for method in methods}
    calls = (c for m in methods if m.name != "__init__" for c in m.frame.tagged(Tag.CALL))
    return not all(name.endswith("Module") for name in outside) or any(
        (call.callee.root.index == 0 and not _is_own(call, own))
        or call.callee.tag in (Tag.ELEMENT, Tag.ITEM, Tag.UNPACK)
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
        bodies = [b for b in file.mentioning(value.identifier) if b.owner is value.body.owner]
    else:
        bodies = [value.body, *([file.body(0)] if value.tag == Tag.FREE else [])]
    return any(called_on(value, method, body) for body in bodies for method in MODULE_METHODS)


def _may_be_module(origin: Origin) -> bool:
    """Ultralytics' models turn gradients off by themselves."""
    if type(origin) is not Made or origin.kind is not Kind.FOREIGN:
        return origin == UNKNOWN
    source = origin.site.operands[1:2] if origin.site and origin.maker == "torch.hub.load" else []
    names = [origin.maker, *(given.literal for given in source)]
    return not any(str(name).startswith("ultralytics") for name in names)


def is_torch_class(cls: Body) -> bool:
    return any(map(torch_api.is_module_base, lineage(cls).outside))
