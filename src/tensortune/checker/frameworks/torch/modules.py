"""Recognise PyTorch's modules, and those among them that have weights."""

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.classes import mro
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.method_calls import called_on
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Allocation,
    Function,
    Instance,
    non_none,
)
from tensortune.checker.semantic.program import Body, File, Pointee, Value
from tensortune.checker.semantic.query.memo import memoized

NETWORK_NAMES = ("model", "net", "network")


def _has_weights(pointee: Pointee) -> bool:
    if type(pointee) is Instance:
        cls = pointee.cls
        return is_torch_class(cls) and not torch_api.is_loss_name(cls.name) and _has_parts(cls)
    if type(pointee) is not Allocation or pointee.kind is not Kind.TORCH_MODULE:
        return False
    maker = pointee.maker or ""
    if pointee.site and (maker in torch_api.TRACERS or maker == torch_api.SCRIPT):
        given = pointee.site.arguments.get(0)
        return given is not None and not any(type(o) is Function for o in given.points_to)
    return not maker.endswith(torch_api.WEIGHTLESS_MODULES)


@memoized
def _has_parts(cls: Body) -> bool:
    """Whether a module's class makes a parameter, or may run another module."""
    classes, outside = mro(cls)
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
    """Whether a file imports PyTorch, or at least not Keras, whose models are called alike."""
    has_torch = not file.packages.isdisjoint(torch_api.PACKAGES)
    return has_torch or file.packages.isdisjoint(torch_api.KERAS_PACKAGES)


def is_torch_network(value: Value) -> bool:
    """Whether it is a module with weights. If its type is unknown, its methods or name show it.

    For example:

        def evaluate(encoder, loader):
            encoder.eval()
    """
    pointees, file = non_none(value), value.body.file
    if any(map(_has_weights, pointees)):
        return True
    if not all(map(_may_be_module, pointees)) or not may_use_torch(file):
        return False
    only_torch = "torch" in file.packages and file.packages.isdisjoint(torch_api.KERAS_PACKAGES)
    if only_torch and value.name in NETWORK_NAMES and all(o == UNKNOWN for o in pointees):
        return True
    if value.tag == Tag.ATTR and value.body.owner:
        bodies = [b for b in file.mentioning(value.identifier) if b.owner is value.body.owner]
    else:
        bodies = [value.body, file.body(0)] if value.tag == Tag.FREE else [value.body]
    return any(
        called_on(value, method, body) for body in bodies for method in torch_api.MODULE_METHODS
    )


def _may_be_module(pointee: Pointee) -> bool:
    """Whether its type is unknown. Ultralytics' models do not count: they turn gradients off."""
    if type(pointee) is not Allocation or pointee.kind is not Kind.OPAQUE:
        return pointee == UNKNOWN
    site, is_from_hub = pointee.site, pointee.maker == "torch.hub.load"
    source = site.argument_values[:1] if site and is_from_hub else []
    names = [pointee.maker, *(given.literal for given in source)]
    return not any(str(name).startswith("ultralytics") for name in names)


def is_torch_class(cls: Body) -> bool:
    """Whether a class inherits from `nn.Module` or its kin."""
    return any(map(torch_api.is_module_base, mro(cls).outside))
