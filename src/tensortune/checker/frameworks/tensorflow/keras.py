"""Recognise Keras's layers and models, and the calls of their methods."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.tf_api import api_name, builds_keras_model
from tensortune.checker.frontend.ir import OWN_STORE, Tag
from tensortune.checker.semantic.classes import mro
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.method_calls import called_on
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Allocation,
    Holds,
    Instance,
    Member,
    allocations,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Body, Pointee, Value


def is_keras_class(cls: Body) -> bool:
    """Whether a class inherits from Keras's `Model` or `Sequential`."""
    return any(map(builds_keras_model, mro(cls).outside))


def _is_keras_model(pointee: Pointee) -> bool:
    if type(pointee) is Instance:
        return is_keras_class(pointee.cls)
    if type(pointee) is not Allocation or pointee.kind is not Kind.KERAS_LAYER:
        return False
    name = api_name(pointee.maker or "") or ""
    is_part = any(word in name for word in ("layers.", "metrics.")) or name == "saved_model.load"
    return not is_part and "hub" not in (pointee.maker or "")


def is_keras_model(value: Value) -> Holds:
    """Whether a value is a whole Keras model, and not a single layer or a metric."""
    return Holds.of(map(_is_keras_model, non_none(value)))


def keras_calls(body: Body, method: str) -> list[Value]:
    """Return the calls of a method on Keras models."""
    return [call for call in calls_named(body, method) if is_keras_call(call)]


def is_keras_call(call: Value) -> Holds:
    """Whether it calls a Keras model's own method. If the type is unknown, the use may show it."""
    if not call.method:
        return Holds.UNPROVEN
    if _is_of_unknown_type(call):
        return Holds.MAY if _is_used_as_keras(call) else Holds.UNPROVEN
    return Holds.of(type(o) is Member and _is_model_method(o) for o in call.callee.points_to)


def _is_model_method(method: Member) -> bool:
    return method.kind is Kind.KERAS_LAYER and bool(is_keras_model(method.receiver))


def may_be_keras_call(call: Value) -> bool:
    """Whether it is a method of some model, in a file that imports no other library of models."""
    if not _is_of_unknown_type(call) or "model" not in (call.receiver.name or "").lower():
        return False
    file = call.body.file
    if OWN_STORE + "predict" in file.ir.mentions and "keras" not in file.packages:
        return False  # The file's own models have that method.
    packages = file.packages
    return packages.isdisjoint(tf_api.OTHER_PREDICTORS) and bool(packages & tf_api.PACKAGES)


def _is_of_unknown_type(call: Value) -> bool:
    return bool(call.method) and set(non_none(call.receiver)) == {UNKNOWN}


def _is_used_as_keras(call: Value) -> bool:
    """Whether a receiver of unknown type is used as only a Keras model is.

    For example:

        model.compile(optimizer="adam")
        model.predict(x, verbose=0)
    """
    if call.body.file.packages.isdisjoint(tf_api.PACKAGES):
        return False
    if call.method == "compile":
        return bool(call.arguments.get(None, "optimizer", "loss"))
    verbose = call.arguments.get(None, "verbose")
    if verbose and verbose.tag == Tag.CONST and type(verbose.literal) is int:
        return "ultralytics" not in call.program.packages
    others = sorted(tf_api.KERAS_METHODS - {call.method})
    return any(called_on(call.receiver, method) for method in others)


def has_several_outputs(model: Value) -> bool:
    """Whether a model is built as in `Model(inputs, [scores, boxes])`."""
    sites = [pointee.site for pointee in allocations(model, (Kind.KERAS_LAYER,)) if pointee.site]
    calls = [site for site in sites if site.tag == Tag.CALL]
    outputs = filter(None, (call.arguments.get(1, "outputs", "output") for call in calls))
    return any(is_a(each, (Kind.LIST, Kind.TUPLE)) and max_length(each) != 1 for each in outputs)


def owns_variables(cls: Body) -> bool:
    """Whether a class inherits from a layer, model, optimizer or their kin, by its base's name."""
    return any(map(tf_api.is_owner_base, mro(cls).outside))
