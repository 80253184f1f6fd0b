"""Models of Keras's own layers, with their default dtype, and of networks made of them."""

from tensortune.checker.frameworks.tensorflow.data.batch_rules import BUNDLED_IMAGE_RANKS
from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.datasets import take
from tensortune.checker.proofs.libraries.registry import (
    FUNCTIONS,
    bind,
    models,
    plain_name,
    require,
)
from tensortune.checker.proofs.libraries.shapes import facts_of, leaves, operands
from tensortune.checker.proofs.libraries.tensorflow import tensor
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    ANYTHING,
    ITEMS,
    NONE,
    Kind,
    Object,
    Value,
    is_kind,
    is_scalar,
    objects,
)

WITH_NEW_OUTPUT = "Dense Conv1D Conv2D Conv3D Conv2DTranspose SeparableConv2D"
OTHER_LAYERS = """Activation ReLU LeakyReLU Softmax Flatten Reshape Dropout BatchNormalization
    LayerNormalization MaxPooling1D MaxPooling2D MaxPool2D AveragePooling2D GlobalAveragePooling1D
    GlobalAveragePooling2D GlobalMaxPooling2D UpSampling2D ZeroPadding2D"""
OPTIONS = frozenset(
    """units filters kernel_size strides padding activation use_bias kernel_initializer
    bias_initializer input_shape input_dim shape name rate pool_size size axis momentum epsilon
    target_shape scale offset""".split()
)
"""None of them sets a dtype or a batch size, or takes code."""
COMPUTES, RESCALES, MODEL, BUILT = "computes", "rescales", "model", "built"
"""Traits. The first is of a layer that returns no input as it is."""
DATA = (Kind.ARRAY, Kind.TENSOR, Kind.DATASET)


def _options(machine: Machine, call: Call, most_positional: int) -> None:
    require(len(call.args) <= most_positional and OPTIONS.issuperset(dict(call.keywords)))
    operands(machine, call)
    machine.emit(Effect.IMPURE)  # It takes the next free name, and a seed.


@models("keras.layers", f"{WITH_NEW_OUTPUT} {OTHER_LAYERS} Rescaling")
def _layer(machine: Machine, call: Call) -> Value:
    _options(machine, call, 2)
    traits = [COMPUTES] if call.word in WITH_NEW_OUTPUT.split() else []
    if call.word == "Rescaling" and all(map(is_scalar, call.values())):
        traits = [COMPUTES, RESCALES]
    return (machine.new(Kind.LAYER, traits=traits),)


@models("keras, keras.layers", "Input")
def _input(machine: Machine, call: Call) -> Value:
    _options(machine, call, 1)
    return (machine.new(Kind.LAYER_OUTPUT),)


def parts_of(machine: Machine, value: Value) -> list[Object]:
    """Return the layers of a model, and of the models within it. None may have escaped."""
    found = leaves(machine, [value], (Kind.LAYER, Kind.LAYER_OUTPUT))
    for part in found:
        found += [each for each in objects(machine.contents(part)) if each not in found]
    return found


def _assemble(machine: Machine, kind: Kind, parts: list[Object], *traits: str) -> Value:
    machine.emit(Effect.IMPURE)
    made = machine.new(kind, traits=traits)
    machine.store(made, ITEMS, tuple(parts))
    return (made,)


@models("keras, keras.models", "Sequential")
def _sequential(machine: Machine, call: Call) -> Value:
    layers = bind(call, "layers * name").get("layers", ())
    first, *_ = machine.positions(layers) or [()]
    traits = [MODEL, BUILT] if is_kind(first, Kind.LAYER_OUTPUT) else [MODEL]
    return _assemble(machine, Kind.LAYER, parts_of(machine, layers), *traits)


@models("keras, keras.models", "Model")
def _functional(machine: Machine, call: Call) -> Value:
    given = bind(call, "inputs outputs * name")
    ends = (*given.get("inputs", ()), *given.get("outputs", ()))
    require(len(given) >= 2 and is_kind(ends, Kind.LAYER_OUTPUT))
    return _assemble(machine, Kind.LAYER, parts_of(machine, ends), MODEL, BUILT)


@models("<layer>", "add")
def _add(machine: Machine, call: Call) -> Value:
    model, layer = receiver(call), bind(call, "self layer").get("layer", ())
    machine.store(model, ITEMS, tuple(parts_of(machine, layer)))
    machine.mutate(model, "add")
    return NONE


@models("<layer>", "__call__")
def _call(machine: Machine, call: Call) -> Value:
    inputs, layer = bind(call, "self inputs").get("inputs", ()), receiver(call)
    if is_kind(inputs, Kind.LAYER_OUTPUT):
        return _assemble(machine, Kind.LAYER_OUTPUT, parts_of(machine, (layer, *inputs)))
    require(is_kind(inputs, Kind.TENSOR, Kind.ARRAY))
    parts_of(machine, (layer,))
    if RESCALES in layer.traits:
        return tensor(machine, call, "float32", facts_of(machine, inputs).shape)
    return tensor(machine, call, is_view=COMPUTES not in layer.traits, effect=Effect.STATE)


@models("keras.optimizers", "SGD Adam AdamW RMSprop Adagrad")
@models(
    "keras.losses",
    "MeanSquaredError BinaryCrossentropy CategoricalCrossentropy SparseCategoricalCrossentropy",
)
def _training_part(machine: Machine, call: Call) -> Value:
    operands(machine, call)
    return machine.emit(Effect.IMPURE, (), (machine.new(Kind.OPTIMIZER),))


@models("<layer>", "compile")
def _compile(machine: Machine, call: Call) -> Value:
    bind(call, "self optimizer loss * metrics")
    require(not any(each.escape for each in operands(machine, call, Kind.LAYER, Kind.OPTIMIZER)))
    machine.mutate(receiver(call))
    return NONE


@models("<layer>", "fit evaluate predict predict_on_batch summary")
def _run(machine: Machine, call: Call) -> Value:
    """Run a network on data. The `History` that `fit` returns leads back to the model."""
    given = bind(
        call,
        "self x y * batch_size epochs verbose steps_per_epoch validation_data validation_split",
    )
    require(not machine.is_tracing)
    parts = parts_of(machine, given.pop("self"))
    data = leaves(machine, given.values(), DATA)
    for dataset in (each for each in data if each.kind is Kind.DATASET):
        take(machine, dataset)
    machine.emit(Effect.SHOW if call.word == "summary" else Effect.PRINT, parts)
    machine.emit(Effect.IMPURE)  # Training shuffles.
    if call.word == "fit":
        result = _assemble(machine, Kind.LAYER_OUTPUT, parts)
    else:
        result = (machine.new(Kind.ARRAY),) if "predict" in call.word else ANYTHING
    return machine.emit(Effect.STATE, [*parts, *data], result, call)


def _bundled(machine: Machine, call: Call) -> Value:
    """Load one of Keras's image datasets, as `keras.datasets.mnist.load_data()` does."""
    bind(call, "")
    rank = BUNDLED_IMAGE_RANKS[plain_name(call.name)]

    def pair(part: str) -> Value:
        shape = (None, 28, 28) if rank == 3 else (None, 32, 32, 3)
        images = machine.new(Kind.ARRAY, "uint8", shape, role=part)
        labels = machine.new(Kind.ARRAY, None, (None,) if rank == 3 else (None, 1), role=part)
        return machine.sequence(Kind.TUPLE, [(images,), (labels,)], role=part)

    splits = machine.sequence(Kind.TUPLE, map(pair, ("train", "test")))
    return machine.emit(Effect.IMPURE, (), splits)


FUNCTIONS.update(dict.fromkeys(BUNDLED_IMAGE_RANKS, _bundled))
