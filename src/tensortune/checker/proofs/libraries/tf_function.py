"""Models of `tf.function`, and the tracing that it shares with the steps of a dataset."""

from collections.abc import Iterable

from tensortune.checker.proofs.events import Block, Call, Effect
from tensortune.checker.proofs.libraries import tensor_facts
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.registry import bind, models, require
from tensortune.checker.proofs.libraries.shapes import leaves, map_structure
from tensortune.checker.proofs.libraries.tensorflow import INPUTS
from tensortune.checker.proofs.machine import Machine, NotUnderstoodError
from tensortune.checker.proofs.values import NONE, Atom, Kind, Scalar, Value, is_kind, objects

WRAPPED = "its function"
PLACEHOLDER = "placeholder"
"""The name of the event that makes a traced function's argument, or takes its result."""


@models("tensorflow", "function")
def _compile(machine: Machine, call: Call) -> Value:
    given = bind(call, "func * input_signature jit_compile")
    function = given.pop("func", None)
    leaves(machine, given.values(), [Kind.SPEC])
    require(function is None or is_kind(function, Kind.FUNCTION, Kind.PARTIAL, Kind.LAYER))
    made = machine.new(Kind.COMPILED, traits=[*given, *(() if function else ["decorator"])])
    machine.store(made, WRAPPED, function or ())
    return (made,)


@models("<tf.function>", "__call__")
def _call_compiled(machine: Machine, call: Call) -> Value:
    compiled = receiver(call)
    if "decorator" in compiled.traits:
        function = bind(call, "self func").get("func", ())
        require(is_kind(function, Kind.FUNCTION))
        made = machine.new(Kind.COMPILED, traits=compiled.traits - {"decorator"})
        machine.store(made, WRAPPED, function)
        return (made,)
    require(call.spread is None)
    is_typed = "input_signature" in compiled.traits

    def argument(value: Value, place: object) -> Value:
        def convert(atom: Atom, inner: tuple[object, ...]) -> Value:
            if is_kind((atom,), Kind.VARIABLE, Kind.INSTANCE, Kind.LAYER) or atom in NONE:
                return (atom,)
            if type(atom) is Scalar and not is_typed:
                return (atom,)
            return symbolic(machine, atom, inner, keeps_facts=not is_typed)

        return map_structure(machine, value, convert, place=(place,))

    args = tuple(argument(value, position) for position, value in enumerate(call.args[1:]))
    keywords = tuple((name, argument(value, name)) for name, value in call.keywords)

    def returned(atom: Atom, place: tuple[object, ...]) -> Value:
        return NONE if atom in NONE else symbolic(machine, atom, ("result", *place))

    start = len(machine.events)
    result = trace(machine, compiled.field(WRAPPED), Call("", args, keywords))
    result = map_structure(machine, result, returned)  # The trace keeps what this reads, too.
    machine.emit(Effect.TRACE, [compiled], (), call, inner=range(start, len(machine.events)))
    return result


def trace(machine: Machine, function: Value, call: Call) -> Value:
    """Run a function as TensorFlow does to build its graph."""
    open_traces = [region.node for region in machine.path if region.block is Block.TRACE]
    require(machine.node not in open_traces)
    with machine.inside(Block.TRACE):
        return machine.call(function, call)


def symbolic(
    machine: Machine, atom: Atom, place: Iterable[object], keeps_facts: bool = True
) -> Value:
    """Return the tensor that stands for a value on the other side of a graph's border."""
    if not (type(atom) is Scalar or is_kind((atom,), *INPUTS)):
        raise NotUnderstoodError
    kind = Kind.COMPOSITE if is_kind((atom,), Kind.COMPOSITE) else Kind.TENSOR
    dtype, shape = tensor_facts.conversion_facts(machine, (atom,)) if keeps_facts else (None, None)
    made = machine.new(kind, dtype, shape, role=(PLACEHOLDER, *place))
    machine.view(made, objects((atom,)))
    return machine.emit(Effect.COMPUTE, objects((atom,)), (made,), name=PLACEHOLDER)
