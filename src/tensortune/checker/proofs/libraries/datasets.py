"""Models of `tf.data`. A dataset's traits say what taking its elements may involve."""

from collections.abc import Callable, Iterable
from enum import StrEnum

from tensortune.checker.proofs.events import PURE, Call, Effect
from tensortune.checker.proofs.libraries import tensor_facts
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.registry import PROPERTIES, bind, models, require
from tensortune.checker.proofs.libraries.shapes import (
    capped,
    facts_of,
    integers,
    leaves,
    map_structure,
    operands,
)
from tensortune.checker.proofs.libraries.tensorflow import INPUTS
from tensortune.checker.proofs.libraries.tf_function import symbolic, trace
from tensortune.checker.proofs.machine import Machine, NotUnderstoodError
from tensortune.checker.proofs.values import (
    COUNT,
    FIXED,
    NONE,
    SEQUENCES,
    Atom,
    Kind,
    Object,
    Shape,
    Value,
    constant,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
)


class Trait(StrEnum):
    """What taking elements from a dataset may involve. Later steps inherit it."""

    STATE = "reads or changes a variable, an iterator or the like"
    DRAWS = "draws, with the global seed if there is one"
    SEEDED_DRAWS = "draws with a seed of its own"
    FILES = "reads files"
    SHUFFLES = "shuffles, with the global seed if there is one"
    SEEDED_SHUFFLES = "shuffles with a seed of its own"
    ENDLESS = "may go on for ever"
    V1 = "has TensorFlow 1's `map`, which hides its length"


ELEMENT, GIVES_ARRAYS = "its element", "gives arrays"
MAX_FINITE_COUNT = 10_000
"""A longer range or `repeat` counts as endless."""
STRUCTURES = (Kind.TUPLE, Kind.DICT)
"""A list is one tensor."""
DATASET = "tensorflow.data.Dataset"
QUIET = (*PURE, Effect.SHAPE)
ONLY_WHILE_TRACED = (Effect.IMPURE, Effect.SHOW, Effect.PRINT, Effect.INSPECT, Effect.TRACE)
TRAITS = {
    Effect.DRAW: Trait.DRAWS,
    Effect.SEEDED_DRAW: Trait.SEEDED_DRAWS,
    Effect.READ_FILE: Trait.FILES,
}
REPEATED = {Trait.SHUFFLES: Trait.DRAWS, Trait.SEEDED_SHUFFLES: Trait.SEEDED_DRAWS}
"""A shuffle that starts anew within one iteration takes a further seed, as a draw does."""


def _dataset(
    machine: Machine,
    call: Call,
    element: Value,
    inputs: Iterable[Object],
    traits: Iterable[str] = (),
) -> Value:
    """Return a new dataset that has this element, and the traits of its inputs beside these."""
    given = list(inputs)
    traits = [*traits, Trait.V1] if ".v1." in call.name else traits
    inherited = [trait for each in given for trait in each.traits if trait in list(Trait)]
    made = machine.new(Kind.DATASET, traits=[*traits, *inherited])
    machine.store(made, ELEMENT, element)
    machine.view(made, [each for each in given if each.kind is not Kind.VARIABLE])
    return machine.emit(Effect.COMPUTE, given, (made,), call)


def _leaf(machine: Machine, dtype: str | None, shape: Shape | None, role: object = None) -> Value:
    return (machine.new(Kind.TENSOR, dtype, shape, role=(ELEMENT, role)),)


def _settings(machine: Machine, call: Call, signature: str) -> dict[str, Value]:
    """Bind a step's arguments, which must be plain data or tensors."""
    given = bind(call, signature)
    leaves(machine, (given[name] for name in given if name not in ("self", "func")), [Kind.TENSOR])
    return given


@models(DATASET, "range")
def _range(machine: Machine, call: Call) -> Value:
    require(not call.keywords)
    bounds = [constant(each) for each in call.args]
    is_short = all(type(each) is int and abs(each) <= MAX_FINITE_COUNT for each in bounds)
    element, inputs = _leaf(machine, "int64", ()), operands(machine, call, Kind.TENSOR)
    return _dataset(machine, call, element, inputs, [] if is_short else [Trait.ENDLESS])


@models(DATASET, "from_tensor_slices")
def _slices(machine: Machine, call: Call) -> Value:
    def row(atom: Atom, place: tuple[object, ...]) -> Value:
        if any(each.kind is Kind.COMPOSITE for each in leaves(machine, [(atom,)], INPUTS)):
            return (machine.new(Kind.COMPOSITE, role=place),)
        dtype, shape = tensor_facts.conversion_facts(machine, (atom,))
        axes = shape and tuple(FIXED if length is None else length for length in shape[1:])
        return _leaf(machine, dtype, axes, place)

    tensors = bind(call, "tensors").get("tensors", ())
    inputs = operands(machine, call, *INPUTS)
    return _dataset(machine, call, map_structure(machine, tensors, row, STRUCTURES), inputs)


@models(DATASET, "list_files")
def _list_files(machine: Machine, call: Call) -> Value:
    given = _settings(machine, call, "file_pattern shuffle seed")
    is_ordered = given.get("shuffle") == literal(False)
    traits = [] if is_ordered else [_shuffling(given)]
    machine.emit(Effect.READ_FILE)
    return _dataset(machine, call, _leaf(machine, "string", ()), (), traits)


def _shuffling(given: dict[str, Value]) -> Trait:
    return Trait.SHUFFLES if given.get("seed", NONE) == NONE else Trait.SEEDED_SHUFFLES


@models("tensorflow.data", "TFRecordDataset TextLineDataset")
def _records(machine: Machine, call: Call) -> Value:
    bind(call, "filenames compression_type buffer_size")
    inputs = operands(machine, call, Kind.TENSOR, Kind.DATASET)
    return _dataset(machine, call, _leaf(machine, "string", ()), inputs, [Trait.FILES])


@models("keras.utils", "image_dataset_from_directory")
def _images(machine: Machine, call: Call) -> Value:
    """Make a dataset of batches of images and labels.

    Unless the order is kept, it draws a seed from NumPy.
    """
    given = _settings(machine, call, "directory * batch_size image_size shuffle seed")
    size = integers(machine, given.get("image_size")) if "image_size" in given else (256, 256)
    rows = () if given.get("batch_size") == NONE else (None,)
    require(size and len(size) == 2)
    require(rows == () or is_scalar(given.get("batch_size", COUNT), int))
    image = _leaf(machine, "float32", (*rows, *(size or ()), 3), "image")
    pair = machine.sequence(Kind.TUPLE, [image, _leaf(machine, "int32", rows, "label")])
    machine.emit(Effect.IMPURE)
    shuffles = [] if given.get("shuffle") == literal(False) else [Trait.SEEDED_SHUFFLES]
    return _dataset(machine, call, pair, (), [Trait.FILES, *shuffles])


@models(DATASET, "zip")
def _zip(machine: Machine, call: Call) -> Value:
    parts = machine.positions(call.args[0]) if len(call.args) == 1 else list(call.args)
    require(parts and all(is_kind(part, Kind.DATASET) for part in parts or ()))
    elements = [join(*(each.field(ELEMENT) for each in objects(part))) for part in parts or ()]
    inputs = operands(machine, call, Kind.DATASET)
    return _dataset(machine, call, machine.sequence(Kind.TUPLE, elements), inputs)


@models("<dataset>", "take skip prefetch shard cache shuffle repeat")
def _passing(machine: Machine, call: Call) -> Value:
    """Model the steps that hand their elements on unchanged."""
    signatures = {
        "shard": "num_shards index",
        "cache": "",
        "shuffle": "buffer_size seed reshuffle_each_iteration",
        "prefetch": "buffer_size",
    }
    given = _settings(machine, call, f"self {signatures.get(call.word, 'count')}")
    source = receiver(call)
    traits = [_shuffling(given)] if call.word == "shuffle" else []
    if call.word == "cache" and source.traits - {Trait.V1, Trait.ENDLESS}:
        traits.append(Trait.STATE)  # Reading ahead may complete it, which fixes what it holds.
    if call.word == "repeat":
        count = constant(given.get("count", NONE))
        traits += _repeated([source])
        if type(count) is not int or not 0 <= count <= MAX_FINITE_COUNT:
            traits.append(Trait.ENDLESS)
    return _dataset(machine, call, source.field(ELEMENT), [source], traits)


def _repeated(datasets: Iterable[Object]) -> list[Trait]:
    return [draws for each in datasets for trait, draws in REPEATED.items() if trait in each.traits]


def _reshape(machine: Machine, element: Value, change: Callable[[Shape], Shape | None]) -> Value:
    """Copy an element, with the known shapes of its dense tensors changed."""

    def convert(atom: Atom, place: tuple[object, ...]) -> Value:
        if type(atom) is not Object or atom.kind is not Kind.TENSOR:
            return (atom,)
        return _leaf(machine, atom.dtype, None if atom.shape is None else change(atom.shape), place)

    return map_structure(machine, element, convert)


@models("<dataset>", "batch")
def _batch(machine: Machine, call: Call) -> Value:

    _settings(machine, call, "self batch_size drop_remainder")
    element = _reshape(machine, receiver(call).field(ELEMENT), lambda old: capped((None, *old)))
    return _dataset(machine, call, element, [receiver(call)])


def _elements(machine: Machine, dataset: Object, role: str) -> Value:
    """Return new tensors for an element, which may use the memory of the dataset's arrays."""

    def copy(atom: Atom, place: tuple[object, ...]) -> Value:
        assert type(atom) is Object
        made = machine.new(atom.kind, atom.dtype, atom.shape, role=(role, place))
        machine.view(made, [dataset])
        return (made,)

    return map_structure(machine, dataset.field(ELEMENT), copy)


def _trace_step(
    machine: Machine, call: Call, function: Value
) -> tuple[Value, list[str], list[Object]]:
    """Return what a step's function gives, the traits that it adds, and the step's inputs."""
    source, start = receiver(call), len(machine.events)
    element, results = _elements(machine, source, "argument"), []
    arguments = leaves(machine, [element], INPUTS)
    for atom in element:
        args = machine.positions((atom,)) if is_kind((atom,), Kind.TUPLE) else [(atom,)]
        require(args is not None)
        results.append(trace(machine, function, Call("", tuple(args or ()))))
    result = join(*results)
    events = machine.events[start:]
    machine.emit(Effect.TRACE, arguments, result, call, inner=range(start, len(machine.events)))
    effects = {event.effect for event in events} - {*QUIET, *ONLY_WHILE_TRACED}
    traits: list[str] = [TRAITS.get(effect, Trait.STATE) for effect in effects]
    used = [each for event in events if event.effect is not Effect.NEW for each in event.operands]
    used += leaves(machine, [result], (*INPUTS, Kind.DATASET))
    if any(each.kind is Kind.VARIABLE for each in used):
        traits.append(Trait.STATE)
    if call.word != "map" and Trait.ENDLESS in source.traits:
        traits.append(Trait.STATE)  # The search for one more element may never end.
    for event in (each for each in events if each.effect is Effect.STATE):
        machine.escape(event.operands)  # They change whenever the dataset is read.
    inputs = [each for each in used if each.kind in (Kind.DATASET, Kind.ARRAY) or each.viewed]
    return result, traits, [source, *inputs]


@models("<dataset>", "map")
def _map(machine: Machine, call: Call) -> Value:
    """Trace the function, and give its results as elements.

    A list that the function returns becomes a tuple.
    """
    given = bind(call, "self map_func num_parallel_calls * name")
    require(is_scalar(given.get("num_parallel_calls", NONE)))
    result, traits, inputs = _trace_step(machine, call, given.get("map_func", ()))
    results = []
    for atom in result:
        items = machine.positions((atom,)) if is_kind((atom,), Kind.LIST) else None
        results.append((atom,) if items is None else machine.sequence(Kind.TUPLE, items, ELEMENT))

    def output(atom: Atom, place: tuple[object, ...]) -> Value:
        return symbolic(machine, atom, (ELEMENT, *place))

    element = map_structure(machine, join(*results), output, STRUCTURES, (ELEMENT,))
    return _dataset(machine, call, element, inputs, traits)


@models("<dataset>", "filter")
def _filter(machine: Machine, call: Call) -> Value:
    predicate = bind(call, "self predicate").get("predicate", ())
    _, traits, inputs = _trace_step(machine, call, predicate)
    return _dataset(machine, call, receiver(call).field(ELEMENT), inputs, traits)


@models("<dataset>", "flat_map interleave")
def _interleave(machine: Machine, call: Call) -> Value:
    """Give the elements of the datasets that the function returns.

    The inner datasets' elements need not have one shape.
    """
    given = bind(call, "self map_func cycle_length block_length num_parallel_calls")
    function = given.pop("map_func", ())
    require(all(is_scalar(value) for name, value in given.items() if name != "self"))
    result, traits, inputs = _trace_step(machine, call, function)
    require(is_kind(result, Kind.DATASET))

    def loosen(shape: Shape) -> Shape:
        return tuple(None if length == FIXED else length for length in shape)

    element = join(*(each.field(ELEMENT) for each in objects(result)))
    traits += _repeated(inputs[1:])
    return _dataset(machine, call, _reshape(machine, element, loosen), inputs, traits)


def take(machine: Machine, dataset: Object) -> Value:
    """Take elements. The pipeline may do anything meanwhile that its functions do."""
    require(not machine.is_tracing)
    if Trait.STATE in dataset.traits:
        machine.unknown()
    return machine.emit(Effect.ITERATE, [dataset], _elements(machine, dataset, "element"))


@models("<dataset>", "__iter__")
def _iterate(machine: Machine, call: Call) -> Value:
    return take(machine, receiver(call))


@models("<dataset>, tensorflow.data", "make_one_shot_iterator")
@models("<dataset>", "as_numpy_iterator")
def _iterator(machine: Machine, call: Call) -> Value:
    traits = [GIVES_ARRAYS] if call.word == "as_numpy_iterator" else []
    source = bind(call, "dataset").get("dataset", ())
    require(is_kind(source, Kind.DATASET))
    made = machine.new(Kind.DATA_ITERATOR, traits=traits)
    machine.store(made, ELEMENT, source)
    return machine.emit(Effect.STATE, objects(source), (made,), name="iterator")


@models("<data iterator>", "__iter__ get_next")
def _next(machine: Machine, call: Call) -> Value:
    bind(call, "self")
    made = receiver(call)
    element = join(*(take(machine, dataset) for dataset in objects(made.field(ELEMENT))))

    def as_array(atom: Atom, place: tuple[object, ...]) -> Value:
        require(is_kind((atom,), Kind.TENSOR))
        array = machine.new(Kind.ARRAY, role=place)
        machine.view(array, objects((atom,)))
        return (array,)

    if GIVES_ARRAYS in made.traits:
        element = map_structure(machine, element, as_array)
    return machine.emit(Effect.STATE, [made], element, call)


@models("<dataset>", "__len__ cardinality")
def _cardinality(machine: Machine, call: Call) -> Value:
    bind(call, "self")
    require(not machine.is_tracing)
    if Trait.V1 in receiver(call).traits:
        machine.emit(Effect.INSPECT, [receiver(call)])
    return COUNT if call.word == "__len__" else _leaf(machine, "int64", ())


@models("<dataset>", "element_spec", PROPERTIES)
def _element_spec(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.SHAPE, [receiver(call)], (machine.new(Kind.SPEC),))


@models("tensorflow.io, tensorflow", "FixedLenFeature")
def _feature(machine: Machine, call: Call) -> Value:
    given = bind(call, "shape dtype default_value")
    operands(machine, call)
    facts = tensor_facts.dtype_of(given.get("dtype")), integers(machine, given.get("shape"))
    return (machine.new(Kind.SPEC, *facts, traits=["feature"]),)


@models("tensorflow", "parse_single_example parse_example")
def _parse(machine: Machine, call: Call) -> Value:
    given = bind(call, "serialized features")
    records, features = given.get("serialized", ()), given.get("features", ())
    require(is_kind(features, Kind.DICT) and not is_kind(records, *SEQUENCES))
    call = Call(call.name, (records, features))
    inputs, rows = leaves(machine, [records], [Kind.TENSOR]), facts_of(machine, records).shape

    def column(atom: Atom, place: tuple[object, ...]) -> Value:
        if type(atom) is not Object or "feature" not in atom.traits:
            raise NotUnderstoodError
        shape = None if rows is None or atom.shape is None else capped((*rows, *atom.shape))
        return machine.emit(Effect.COMPUTE, inputs, _leaf(machine, atom.dtype, shape, place), call)

    return map_structure(machine, features, column, [Kind.DICT])


def has_fixed_cycle(call: Call) -> bool:
    """Whether an `interleave` is told how many datasets to read in turn."""
    length = constant(tensor_facts.argument(call, 2, "cycle_length") or ())
    return type(length) is int and length > 0
