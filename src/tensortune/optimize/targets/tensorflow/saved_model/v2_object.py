"""Give an optimised signature the object that `tf.saved_model.load` gave for the original."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.graph.formats.tf.functions import CALLS
from tensortune.graph.loaders.tensorflow import plain_path, serving_tags
from tensortune.optimize.targets.tensorflow.saved_model.entry_points import EntryPoints
from tensortune.optimize.types import Artifact


def resave(
    optimised: Path, folder: Path, original: Artifact, found: EntryPoints, keeps_others: bool
) -> None:
    """Save the optimised signature with the original's endpoints and attributes.

    The original's weights are kept only for other entry points.
    """
    name = original.signature
    with plain_path(original.path) as path, plain_path(optimised) as own:
        old, new = tf.saved_model.load(path, serving_tags(original.path)), tf.saved_model.load(own)
        before, after = dict(old.signatures), new.signatures[name]
        endpoints = {n: _endpoint(getattr(old, n), before[name], after) for n in found.endpoints}
        root = old if keeps_others or not all(endpoints.values()) else tf.Module()
        for attribute in found.attributes:
            setattr(root, attribute, getattr(old, attribute))
        for key, endpoint in endpoints.items():
            setattr(root, key, endpoint or getattr(old, key))
        if root is old:
            del root.signatures
        del new.signatures
        root._optimized = new
        call = tf.function(lambda **inputs: after(**inputs), autograph=False)
        signature = call.get_concrete_function(**_specs(after))
        signatures = (before if keeps_others else {}) | dict.fromkeys(
            [*found.aliases, name], signature
        )
        with plain_path(folder) as target:
            tf.saved_model.save(root, target, signatures)


def _specs(signature: Any) -> dict[str, Any]:
    specs = signature.structured_input_signature[1]
    return {name: tf.TensorSpec(each.shape, each.dtype, name) for name, each in specs.items()}


def _endpoint(old: Any, before: Any, after: Any) -> Any:
    """Return a function with the parameters and the result of `old`, which `before` wraps.

    If the examples were unpacked, it takes a dictionary of their features. Return None if it
    stays unknown which of its results is which.
    """
    traces = getattr(old, "concrete_functions", [old])
    trace = min(traces, key=lambda each: _is_for_training(each.structured_input_signature))
    inputs, outputs = _names_in_order(before)
    if len(outputs) > 1 and _call_in(before).get_attr("f").name != trace.name.decode():
        outputs = _matched_outputs(old, trace, before, inputs)
    if not outputs:
        return None
    specs = _specs(after)

    def result(tensors: dict[str, Any]) -> Any:
        results = after(**tensors)
        return _filled(trace.structured_outputs, [results[name] for name in outputs])

    if set(specs) != set(inputs):
        return tf.function(result, [specs], autograph=False)

    def call(*args: Any, **kwargs: Any) -> Any:
        tensors = filter(tf.is_tensor, tf.nest.flatten((args, kwargs)))
        return result(dict(zip(inputs, tensors, strict=True)))

    call.__signature__ = _parameters(old)  # type: ignore[attr-defined]
    args, kwargs = _filled(trace.structured_input_signature, [specs[name] for name in inputs])
    function = tf.function(call, args if getattr(old, "input_signature", None) else None, False)
    function.get_concrete_function(*args, **kwargs)
    return function


def _parameters(function: Any) -> inspect.Signature:
    """Return a function's signature with its real defaults, for which its type has stand-ins."""
    spec = getattr(function, "function_spec", None)
    known = spec.fullargspec if spec else inspect.getfullargspec(lambda: None)
    defaults = dict(zip(known.args[::-1], (known.defaults or ())[::-1], strict=False))
    defaults |= known.kwonlydefaults or {}
    empty = inspect.Parameter.empty
    return inspect.Signature(
        [
            inspect.Parameter(name, each.kind, default=defaults.get(name, empty))
            for name, each in function.function_type.parameters.items()
        ]
    )


def _is_for_training(arguments: Any) -> bool:
    return any(each is True for each in tf.nest.flatten(arguments))


def _matched_outputs(old: Any, trace: Any, signature: Any, inputs: list[str]) -> list[str]:
    """Return the signature's outputs in the order of a call's results, found by running both.

    Keras names a signature's outputs after layers, so nothing else shows their order.
    """
    feeds = {name: _made_up(spec) for name, spec in _specs(signature).items()}
    args, kwargs = _filled(trace.structured_input_signature, [feeds[name] for name in inputs])
    try:
        results, named = tf.nest.flatten(old(*args, **kwargs)), signature(**feeds)
    except tf.errors.OpError:
        return []
    matches = [[key for key in named if np.array_equal(named[key], each)] for each in results]
    return [keys[0] for keys in matches] if all(len(keys) == 1 for keys in matches) else []


def _made_up(spec: Any) -> Any:
    shape = [3 if size is None else size for size in spec.shape] if spec.shape.rank else []
    if spec.dtype == tf.string:
        return tf.zeros(shape, tf.string)
    return tf.cast(np.random.default_rng(0).uniform(0, 2, shape), spec.dtype)


def _call_in(signature: Any) -> Any:
    return next(op for op in signature.graph.get_operations() if op.type in CALLS)


def _names_in_order(signature: Any) -> tuple[list[str], list[str]]:
    """Return a signature's inputs and outputs, in the order of the function that it wraps."""
    call = _call_in(signature)
    keys = sorted(signature.structured_input_signature[1])
    inputs = {tensor.name: key for tensor, key in zip(signature.inputs, keys, strict=False)}
    places = (tensor.op.inputs[0].value_index for tensor in signature.outputs)
    outputs = sorted(zip(places, sorted(signature.structured_outputs), strict=True))
    return [inputs[t.name] for t in call.inputs if t.name in inputs], [key for _, key in outputs]


def _filled(structure: Any, items: list[Any]) -> Any:
    """Put the items in the places of its tensors."""
    rest = iter(items)
    return tf.nest.map_structure(
        lambda leaf: next(rest) if isinstance(leaf, tf.TensorSpec | tf.Tensor) else leaf, structure
    )
