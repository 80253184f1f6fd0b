"""The random numbers that a mapped function draws anew for each element."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.map_cost import (
    is_unused,
    layers_of,
    mapped_frame,
)
from tensortune.checker.frameworks.tensorflow.data.op_costs import is_python_callback
from tensortune.checker.frameworks.tensorflow.data.pipeline import mapped_functions
from tensortune.checker.frameworks.tensorflow.graph_ops import node_of_target, spell
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import (
    Target,
    callback_targets,
    element_parameters,
    enter,
    resolve_callees,
)
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import Allocation, External, Member, constants
from tensortune.checker.semantic.program import Arguments, Frame, Pointee, Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.reachability import traced_frames


class Draw(NamedTuple):
    """A call that draws random numbers, with the name to report."""

    name: str
    call: Value


@memoized
def draws(step: Value) -> list[Draw]:
    """Return a `map`'s draws, unless it ignores its element, and so only makes up data."""
    return list(_draws_of_map(step))


def _draws_of_map(step: Value) -> Iterator[Draw]:
    for target in mapped_functions(step):
        first = mapped_frame(step, target)
        if first is None:
            yield from _draws_of(step, target)
        elif not all(map(is_unused, element_parameters(first))):
            for call in _calls_below(first):
                for called in resolve_callees(call):
                    yield from _draws_of(call, called)


def _calls_below(first: Frame) -> Iterator[Value]:
    calls = (call for frame in traced_frames(first) for call in frame.tagged(Tag.CALL))
    return (call for call in calls if not (call.is_decoration or is_dead(call)))


def _draws_of(call: Value, target: Target) -> Iterator[Draw]:
    callee, node = target.callee, node_of_target(target._replace(compiled=None))
    if node and node.op.random:
        yield Draw(node.spelling, call)
    elif node and is_python_callback(node.op):
        yield from _python_draws(call)
    elif type(callee) is External:
        name = tf_api.api_name(callee.name) or ""
        if name.startswith("keras.random.") and not name.endswith(tf_api.NOT_DRAWS):
            seed = target.arguments.get(None, "seed")  # A fixed one gives the same at each call.
            if not seed or constants(seed) in (None, [None]):
                yield Draw(name, call)
    elif call.method in tf_api.GENERATOR_DRAWS and any(map(_is_generator, call.receiver.points_to)):
        yield Draw(call.method or "", call)
    elif type(callee) is not Member:
        training = target.arguments.get(None, "training")
        if training is None or constants(training) != [False]:
            yield from (Draw(name, call) for name in _random_layers(callee))


def _is_generator(pointee: Pointee) -> bool:
    maker = (pointee.maker or "") if type(pointee) is Allocation else ""
    return maker.startswith("tensorflow.") and "random." in maker and "generator" in maker.lower()


def _python_draws(callback: Value) -> Iterator[Draw]:
    """Yield the draws of `random` and NumPy inside a callback such as `tf.py_function(augment)`.

    Outside a callback, they are made only once, while tracing.
    """
    function = callback.arguments.get(0, "func")
    for target in callback_targets(function, Arguments(spread=(callback,))) if function else ():
        first = enter(callback, target)
        for call in _calls_below(first) if first else ():
            for name in library_names(call.callee):
                is_random = name.startswith(("random.", "numpy.random."))
                if is_random and not name.endswith(tf_api.NOT_DRAWS):
                    yield Draw(spell(name), call)


def _random_layers(model: Pointee) -> list[str]:
    layers = [o for o in layers_of(model) if type(o) is Allocation and o.kind is Kind.KERAS_LAYER]
    names = [(layer.maker or "").rpartition(".")[2] for layer in layers]
    return [name for name in names if name.startswith(tf_api.RANDOM_LAYERS)]
