"""Describe TensorFlow and Keras to the analysis."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.catalogue import find_op
from tensortune.checker.frameworks.tensorflow.trace_cache import TF_FUNCTION
from tensortune.checker.semantic.containers import result_of_get
from tensortune.checker.semantic.framework import Callback, Framework, ModelClass
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import External, Member
from tensortune.checker.semantic.program import Arguments, Pointee, PointsToSet, Value


def _method_result(
    call: Value, kind: Kind, method: str, receiver: Value, arguments: Arguments
) -> PointsToSet | None:
    if kind is Kind.SPLITS and method == "get":
        return result_of_get(call, receiver, arguments)
    return receiver.points_to if kind is Kind.SESSION and method == "as_default" else None


def _kind_by_method(call: Value) -> Kind | None:
    """Know a dataset by its options: `anything.map(parse, num_parallel_calls=4)`."""
    if call.method in tf_api.DATASET_STEPS and (
        "num_parallel_calls" in call.keyword_names
        or any(argument.name == "AUTOTUNE" for argument in call.argument_values)
    ):
        return Kind.DATASET
    if call.method in tf_api.ITERATOR_MAKERS:
        return Kind.DATA_ITERATOR
    return Kind.SPLITS if call.method == "as_dataset" else None


def _varies(name: str) -> bool | None:
    if tf_api.api_name(name) in tf_api.GETTERS:
        return False
    if op := find_op(name):
        return op.stateful
    return True if tf_api.result_kind(name) or TF_FUNCTION.is_named(name) else None


def _callback(call: Value, callee: Pointee, arguments: Arguments) -> Callback | None:
    """Know `tf.map_fn(step, rows)` and `strategy.run(step, args=(batch,))`."""
    function = arguments.get(0, "fn")
    if function is None:
        return None
    if type(callee) is External and tf_api.api_name(callee.name) in tf_api.MAPPING_LOOPS:
        return Callback(function, is_mapped=True)
    is_strategy = type(callee) is Member and callee.kind is Kind.STRATEGY
    if call.method in tf_api.REPLICA_RUNS and (is_strategy or "args" in call.keyword_names):
        return Callback(function, arguments.get(1, "args"))
    return None


def _by_pair(table: dict[Kind, dict[str, Kind]]) -> dict[tuple[Kind, str], Kind]:
    return {(kind, name): result for kind in table for name, result in table[kind].items()}


FRAMEWORK = Framework(
    reserved_packages=tf_api.PACKAGES,
    transforms=(TF_FUNCTION,),
    model_classes=(
        ModelClass(tf_api.is_owner_base, "call", "build", Kind.KERAS_LAYER, is_guess=True),
    ),
    result_kind=tf_api.result_kind,
    method_kinds=_by_pair(tf_api.METHOD_RESULTS),
    method_result=_method_result,
    kind_by_method=_kind_by_method,
    attribute_kinds=_by_pair(tf_api.ATTRIBUTE_RESULTS),
    element_kinds=tf_api.ELEMENTS,
    call_kinds={Kind.KERAS_LAYER: Kind.TENSORS},
    method_names=tf_api.METHODS,
    assignments=tf_api.ASSIGNMENTS,
    no_longer={Kind.DATASET: tf_api.KEEP_COUNT},
    varies=_varies,
    callback_words=tf_api.REPLICA_RUNS | tf_api.MAPPING_LOOPS,
    callback=_callback,
)
