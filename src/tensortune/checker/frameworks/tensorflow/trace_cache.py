"""`tf.function` as a transform: the changing arguments that make it trace again."""

from collections.abc import Iterator

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.fresh_objects import fresh_object_kind, has_identity
from tensortune.checker.frameworks.tensorflow.tf_function import compiled_calls, creations
from tensortune.checker.frameworks.tensorflow.trace_context import (
    becomes_graph_loop,
    is_compiled,
    is_traced,
)
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.cache_keys import Application, CacheMiss, CachingTransform, KeyChange
from tensortune.checker.loops.cardinality import MANY, count_values, varying_scalars
from tensortune.checker.loops.invariance import Iteration, iteration_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.semantic.calls import Target, resolve_callees
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.points_to.objects import (
    Function,
    Holds,
    Partial,
    allocations,
    is_a,
)
from tensortune.checker.semantic.program import Body, Value


class TfFunction(CachingTransform):
    """`tf.function`, which keys its traces by Python values, and by the types of tensors."""

    parameter = "func"
    staged_result = Kind.TENSORS
    words = tf_api.COMPILER_WORDS
    packages = tf_api.PACKAGES

    def is_named(self, name: str) -> bool:
        return tf_api.api_name(name) in tf_api.COMPILERS

    def applications(self, body: Body) -> Iterator[Application]:
        return (Application(site, site, compiled_calls(site)) for site in creations(body))

    def may_miss(self, call: Value) -> bool:
        given = [value for target in resolve_callees(call) for value in target.arguments.values]
        return any(map(_may_vary, given)) or bool(call.arguments.spread)

    def cache_misses(self, application: Application, repetition: Repetition) -> Iterator[CacheMiss]:
        iteration, call = iteration_of(repetition.loop), repetition.site
        for target in resolve_callees(call):
            if target.compiled and target.compiled.transform is self:
                changes = list(_key_changes(call, target, iteration))
                if changes and _is_retraced_by(repetition):
                    yield CacheMiss(repetition, changes, target.compiled.site, target)


TF_FUNCTION = TfFunction()


def _may_vary(given: Value) -> bool:
    is_python = given.tag != Tag.CONST and is_a(given, SCALARS | CONTAINERS)
    return bool(is_python) or has_identity(given)


def _key_changes(call: Value, target: Target, iteration: Iteration) -> Iterator[KeyChange]:
    """Yield the arguments of a call that give the trace cache a new key in each iteration."""
    names, positional = [], target.arguments.positional
    if type(target.callee) is Function:
        body, first = target.callee.body, 0 if target.receiver is None else 1
        names = [f"`{term[2]}`" for term in body.code.terms[first : body.code.positional]]
        if body.name == "call" and call.method != "call":
            # Keras turns or refuses the Python values that a layer is given by position.
            positional = ()
    names += [f"argument {number + 1}" for number in range(len(names), len(positional))]
    named = [(f"`{name}`", value) for name, value in target.arguments.keywords]
    named += zip(names, positional, strict=False)
    for name, value in sorted(named, key=lambda pair: pair[1].index):
        if kind := fresh_object_kind(iteration, value, call):
            yield KeyChange(f"{name} (a {kind})", value, MANY, "it is new", is_scalar=False)
            continue
        for scalar in varying_scalars(value, iteration):
            kinds = " or ".join(dict.fromkeys(o.kind for o in allocations(scalar, SCALARS)))
            kinds = kinds if Kind.SCALAR not in kinds else "number"
            inside = "" if scalar is value else f" in a {allocations(value, CONTAINERS)[0].kind}"
            description, count = f"{name} (Python {kinds}{inside})", count_values(scalar, iteration)
            yield KeyChange(description, scalar, count, "it is a Python value")


def _is_retraced_by(repetition: Repetition) -> bool:
    """Whether one compiled function meets the loop's values as they are."""
    loop, site = repetition
    callee = (site.arguments.get(0, "fn") if site.method == "run" else None) or site.callee
    functions = [o.function for o in callee.points_to if type(o) is Partial] or [callee]
    if not all(map(iteration_of(loop).is_invariant_object, functions)):
        return False
    if Holds.MUST in map(is_compiled, repetition.frames):
        return False  # The outer function is the one to report.
    return not (is_traced(loop.frame.body) is Holds.MUST and becomes_graph_loop(loop))
