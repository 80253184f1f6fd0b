"""Models of TensorFlow's ops, variables, tables, sessions and tapes."""

from collections.abc import Sequence

from tensortune.checker.frameworks.tensorflow import fix_safety
from tensortune.checker.frameworks.tensorflow.catalogue import Op, find_op, major_version_of
from tensortune.checker.frameworks.tensorflow.data.batch_rules import KERAS_TWINS, OnBatch, on_batch
from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries import tensor_facts
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.registry import (
    ANY_OP,
    ARITHMETIC,
    COMPARISONS,
    FUNCTIONS,
    PROPERTIES,
    bind,
    models,
    plain_name,
    require,
    switches,
)
from tensortune.checker.proofs.libraries.shapes import (
    broadcast,
    facts_of,
    indexed,
    integers,
    leaves,
    map_structure,
    operands,
    subscripts,
)
from tensortune.checker.proofs.machine import Machine, length_of
from tensortune.checker.proofs.values import (
    COUNT,
    NONE,
    TF_VALUES,
    Atom,
    Kind,
    Library,
    Object,
    Shape,
    Value,
    bases_of,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
    only,
)

TENSORS = "<tensor>, <composite>, <variable>"
INPUTS = (*TF_VALUES, Kind.ARRAY)


def tensor(
    machine: Machine,
    call: Call,
    dtype: str | None = None,
    shape: Shape | None = None,
    *,
    is_dense: bool = True,
    is_view: bool = False,
    effect: Effect = Effect.COMPUTE,
) -> Value:
    """Return an op's result. A view may use an array's memory, or be the very operand."""
    given = operands(machine, call, *INPUTS, Kind.SPEC, Kind.TABLE, Kind.LAYER)
    is_dense &= all(each.kind is not Kind.COMPOSITE for each in given)
    facts = (Kind.TENSOR, dtype, shape) if is_dense else (Kind.COMPOSITE, None, None)
    made = machine.new(*facts, role=call.name)
    machine.view(made, [each for each in given if is_view and each.kind in INPUTS])
    return machine.emit(effect, given, (made,), call)


def _op(machine: Machine, call: Call, promotes: bool = False) -> Value:
    """Model any op in the catalogue that has no model of its own."""
    op = find_op(call.name)
    assert op is not None
    require(not (op.several or op.distinct or op.name.startswith(fix_safety.COLLECTING_PACKAGES)))
    require("output_stream" not in dict(call.keywords))
    operands(machine, call, *INPUTS)
    dtype, shape = tensor_facts.result_of(machine, op, call)
    dtype, known = None if promotes else dtype, on_batch(op)
    is_listed = known and known.effect not in (OnBatch.DIFFERS, OnBatch.FAILS)
    is_dense = bool(is_listed) or fix_safety.is_among(op, fix_safety.GIVES_DENSE)
    is_view = not fix_safety.is_among(op, fix_safety.GIVES_NEW_MEMORY)
    effect = _effect(op, call)
    result = tensor(machine, call, dtype, shape, is_dense=is_dense, is_view=is_view, effect=effect)
    given = objects(*call.values())  # `tf.cast` returns a variable of the right dtype as it is.
    return join(result, tuple(each for each in given if is_view and each.kind is Kind.VARIABLE))


FUNCTIONS[ANY_OP] = _op


def _effect(op: Op, call: Call) -> Effect:
    if op.random:
        position, seed = fix_safety.seed_position(op), dict(call.keywords).get("seed", NONE)
        is_unseeded = position is not None and len(call.args) <= position and seed == NONE
        return Effect.DRAW if is_unseeded else Effect.SEEDED_DRAW
    effects = {
        "read_file": Effect.READ_FILE,
        "write_file": Effect.WRITE_FILE,
        "print": Effect.STATE,
    }
    require(not op.stateful or op.name in effects or op.name.endswith("variables_initializer"))
    return effects.get(op.name, Effect.STATE if op.stateful else Effect.COMPUTE)


def _twin(machine: Machine, call: Call) -> Value:
    """Model a function of `keras.ops` as the TensorFlow op that it calls."""
    require(not call.keywords)
    return _op(machine, call._replace(name=KERAS_TWINS[plain_name(call.name)]), call.word != "cast")


FUNCTIONS.update(dict.fromkeys(KERAS_TWINS, _twin))


@models(TENSORS, f"{ARITHMETIC} {COMPARISONS} @")
def _operator(machine: Machine, call: Call) -> Value:
    """Broadcast the operands. In a graph, `==` may compare identities."""
    given = [each for each in objects(*call.args) if each.kind in TF_VALUES]
    if call.word in ("==", "!="):
        machine.emit(Effect.INSPECT, given, name=call.word)
    dtype = "bool" if call.word in COMPARISONS.split() else only(each.dtype for each in given)
    shape = broadcast([facts_of(machine, value).shape for value in call.args])
    is_kept = call.word != "/" or "float" in (dtype or "")
    require(call.word != "pos" and NONE[0] not in join(*call.args))
    return tensor(machine, call, dtype if is_kept else None, None if call.word == "@" else shape)


@models(TENSORS, "__getitem__")
def _item(machine: Machine, call: Call) -> Value:
    made = receiver(call)
    shape = indexed(made.shape, subscripts(machine, call.args[1]))
    return tensor(machine, call, made.dtype, shape, is_view=True)


def _eagerly(machine: Machine, call: Call) -> Object:
    """Return the receiver of an eager call.

    While a function is traced, AutoGraph gives these operations other meanings.
    """
    require(not machine.is_tracing)
    bind(call, "self")
    return receiver(call)


@models(TENSORS, "__iter__")
def _rows(machine: Machine, call: Call) -> Value:
    made = _eagerly(machine, call)
    return tensor(machine, call, made.dtype, indexed(made.shape, [COUNT]), is_view=True)


@models(TENSORS, "__bool__ __len__")
def _python_value(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.COMPUTE, [_eagerly(machine, call)], (), call)
    return COUNT if (count := length_of(call.args[0])) is None else literal(count)


@models("<tensor>, <variable>", "numpy")
def _numpy(machine: Machine, call: Call) -> Value:
    made = _eagerly(machine, call)
    dtype = made.dtype if made.dtype != "bfloat16" else None
    return machine.emit(Effect.COMPUTE, [made], (machine.new(Kind.ARRAY, dtype, made.shape),), call)


@models(TENSORS, "shape", PROPERTIES)
def _shape(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.SHAPE, [receiver(call)])
    return (machine.new(Kind.SPEC, traits=["shape"]),)


@models("<spec>", "__getitem__")
def _length(machine: Machine, call: Call) -> Value:
    require("shape" in receiver(call).traits and is_scalar(call.args[1], int))
    return join(COUNT, NONE) if machine.is_tracing else COUNT


@models(TENSORS, "dtype", PROPERTIES)
def _dtype(machine: Machine, call: Call) -> Value:
    dtype = receiver(call).dtype
    return (Library(f"tensorflow.{dtype}") if dtype else machine.new(Kind.SPEC, traits=["dtype"]),)


@models("<tensor>", "set_shape")
def _set_shape(machine: Machine, call: Call) -> Value:
    """Change the tensor's static shape, for all who hold it."""
    machine.emit(Effect.SHAPE, operands(machine, call, Kind.TENSOR))
    for same in bases_of([receiver(call)]):
        if same.kind is Kind.TENSOR:
            machine.mutate(same)
    return NONE


@models("tensorflow", "TensorSpec")
def _spec(machine: Machine, call: Call) -> Value:
    operands(machine, call)
    return (machine.new(Kind.SPEC),)


@models("tensorflow", "Variable")
def _variable(machine: Machine, call: Call) -> Value:
    given = bind(call, "initial_value * dtype name trainable use_resource")
    require(not machine.is_tracing and "initial_value" in given)
    inputs = operands(machine, call, Kind.TENSOR, Kind.VARIABLE, Kind.ARRAY)
    dtype, shape = tensor_facts.conversion_facts(
        machine, given["initial_value"], given.get("dtype")
    )
    made = machine.new(Kind.VARIABLE, dtype, shape)
    machine.view(made, [each for each in inputs if each.kind is Kind.ARRAY])
    return machine.emit(Effect.STATE, inputs, (made,), call)


@models("<variable>, tensorflow", "assign assign_add assign_sub")
def _assign(machine: Machine, call: Call) -> Value:
    """Update a variable. The result stands for the variable, and shows its later values too."""
    require(len(call.args) == 2 and not call.keywords and is_kind(call.args[0], Kind.VARIABLE))
    targets = objects(call.args[0])
    dtype, shape = only(each.dtype for each in targets), only(each.shape for each in targets)
    made = machine.new(Kind.VARIABLE, dtype, shape)
    machine.view(made, [*targets, *(a for a in objects(call.args[1]) if a.kind is Kind.ARRAY)])
    return machine.emit(Effect.STATE, operands(machine, call, *INPUTS), (made,), call)


@models("<variable>", "initializer", PROPERTIES)
def _initializer(machine: Machine, call: Call) -> Value:
    return tensor(machine, call, is_dense=False, effect=Effect.STATE)


@models("tensorflow", "placeholder")
def _placeholder(machine: Machine, call: Call) -> Value:
    given = bind(call, "dtype shape name")
    shape = None if is_scalar(given.get("shape", NONE)) else integers(machine, given["shape"])
    dtype = tensor_facts.dtype_of(given.get("dtype"))
    return tensor(machine, call, dtype, shape, effect=Effect.STATE)


@switches("tensorflow", "disable_eager_execution disable_v2_behavior")
def _graph_mode(machine: Machine, call: Call) -> Value:
    bind(call, "")
    return machine.emit(Effect.GRAPH_MODE, (), NONE, call)


@switches("tensorflow", "random.set_seed set_random_seed random.set_random_seed")
@switches("keras.utils", "set_random_seed")
def _seed(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.SEED, operands(machine, call), NONE, call)


@switches("tensorflow", "Session")
def _session(machine: Machine, call: Call) -> Value:
    """Open a session.

    Only TensorFlow 1 has the name without `compat`, and there all ops go into a graph.
    """
    bind(call, "")
    name = "always" if major_version_of(call.name) == 1 else ""
    return machine.emit(Effect.GRAPH_MODE, (), (machine.new(Kind.SESSION),), name=name)


@models("<session>", "run")
def _run(machine: Machine, call: Call) -> Value:
    given = bind(call, "self fetches feed_dict")
    arrays = leaves(machine, [given.get("feed_dict", ())], INPUTS)
    for fed in objects(given.get("feed_dict", ())):
        require(is_kind(machine.iterate((fed,)), *TF_VALUES) or length_of((fed,)) == 0)
    return _fetch(machine, given.get("fetches", ()), [a for a in arrays if a.kind is Kind.ARRAY])


@models(TENSORS, "eval")
def _eval(machine: Machine, call: Call) -> Value:
    bind(call, "self")
    return _fetch(machine, call.args[0])


def _fetch(machine: Machine, fetches: Value, fed: Sequence[Object] = ()) -> Value:
    """Run a graph, and return an array for each fetch.

    A placeholder gives the very array that it is fed.
    """

    def value_of(atom: Atom, place: tuple[object, ...]) -> Value:
        require(is_kind((atom,), *TF_VALUES))
        made = machine.new(Kind.ARRAY, role=place)
        machine.view(made, fed)
        return (made,)

    machine.emit(Effect.RUN, leaves(machine, [fetches], TF_VALUES))
    return map_structure(machine, fetches, value_of)


@models("<session>", "close")
def _close(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.RUN, (), NONE)


@models("<session>", "__enter__")
def _enter(machine: Machine, call: Call) -> Value:
    return call.args[0]


@switches("tensorflow", "GradientTape")
def _tape(machine: Machine, call: Call) -> Value:
    operands(machine, call)
    return (machine.new(Kind.TAPE),)


@models("<tape>", "__enter__ watch")
def _record(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.INSPECT, leaves(machine, call.args[1:], TF_VALUES))
    return machine.emit(Effect.TAPE, (), call.args[0] if call.word == "__enter__" else NONE)


@models("<tape>", "gradient")
def _gradient(machine: Machine, call: Call) -> Value:
    """Give a gradient for each source. A gradient may be None or sparse."""
    given = bind(call, "self target sources")
    ends = leaves(machine, [given.get("target", ()), given.get("sources", ())], TF_VALUES)
    machine.emit(Effect.INSPECT, ends)
    made = machine.emit(Effect.TAPE, ends, (machine.new(Kind.COMPOSITE),))
    return map_structure(machine, given.get("sources", ()), lambda *_: made)


@models("tensorflow.lookup", "KeyValueTensorInitializer")
def _table_contents(machine: Machine, call: Call) -> Value:
    operands(machine, call, Kind.TENSOR)
    return (machine.new(Kind.SPEC),)


@models("tensorflow.lookup", "StaticHashTable")
def _table(machine: Machine, call: Call) -> Value:
    require(not machine.is_tracing)
    inputs = operands(machine, call, Kind.SPEC)
    return machine.emit(Effect.STATE, inputs, (machine.new(Kind.TABLE),), call)


@models("<table>", "lookup __getitem__")
def _lookup(machine: Machine, call: Call) -> Value:
    keys = bind(call, "self keys").get("keys", ())
    return tensor(machine, call, None, facts_of(machine, keys).shape)
