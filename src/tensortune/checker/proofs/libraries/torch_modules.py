"""Models of PyTorch's own layers, the methods of `Module`, optimizers and loaders."""

from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.containers import RETURNS_ITSELF, receiver
from tensortune.checker.proofs.libraries.registry import PROPERTIES, bind, models, require, switches
from tensortune.checker.proofs.libraries.shapes import leaves, operands
from tensortune.checker.proofs.libraries.torch import (
    CALLS_A_METHOD,
    new_tensor,
    opaque_tensor,
    tensors_in,
)
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    BOOL,
    COUNT,
    ITEMS,
    NONE,
    UNKNOWN,
    Kind,
    Object,
    Value,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
)
from tensortune.checker.semantic.stdlib import words

MODULES = "<torch module>, torch.nn.Module"
"""PyTorch's own layers, and the program's subclasses of `Module`."""
LOSSES = "MSELoss L1Loss CrossEntropyLoss NLLLoss BCELoss BCEWithLogitsLoss SmoothL1Loss"
COMPUTING_LAYERS = f"""Linear Conv1d Conv2d ConvTranspose2d Embedding BatchNorm1d BatchNorm2d
    LayerNorm ReLU LeakyReLU GELU SiLU Tanh Sigmoid Softmax LogSoftmax MaxPool2d
    AvgPool2d AdaptiveAvgPool2d {LOSSES}"""
"""`MaxPool1d` is not among them: without gradients, its output has other strides."""
PASSING_LAYERS = "Dropout Dropout2d Flatten"
"""Their output may be their input, or a view of it."""
LAYER_OPTIONS = words(
    """in_features out_features bias in_channels out_channels kernel_size stride padding dilation
    groups num_features num_embeddings embedding_dim padding_idx eps momentum dim p reduction
    label_smoothing ignore_index output_size negative_slope start_dim inplace"""
)
MODULE_API = words(
    """add_module apply bfloat16 buffers children compile cpu cuda double eval extra_repr float
    get_buffer get_extra_state get_parameter get_submodule half load_state_dict modules
    named_buffers named_children named_modules named_parameters parameters requires_grad_
    set_extra_state set_submodule share_memory state_dict to to_empty train training type
    zero_grad"""
)
PASSES, IN_PLACE_LAYER, SEQUENTIAL, DELEGATES = "passes in-place sequential delegates".split()


def overrides_module(name: str) -> bool:
    """Whether `Module`'s own code may use an attribute of this name."""
    return name in MODULE_API or (name.startswith(("_", "register_")) and name != "__init__")


@models("torch.nn", f"{COMPUTING_LAYERS} {PASSING_LAYERS}")
def _layer(machine: Machine, call: Call) -> Value:
    """Make a layer.

    No layer takes `max_norm` or `return_indices` among its first three arguments.
    """
    options = dict(call.keywords)
    require(LAYER_OPTIONS.issuperset(options))
    require(len(call.args) <= (4 if "Conv" in call.word else 3))
    operands(machine, call)
    is_in_place = (
        options.get("inplace", literal(False)) != literal(False)
        or any(is_scalar(value, bool) for value in call.args)
        or (call.word in ("ReLU", "SiLU") and len(call.args) > 0)
        or (call.word in ("LeakyReLU", "Dropout", "Dropout2d") and len(call.args) > 1)
    )
    traits = [PASSES] if call.word in PASSING_LAYERS.split() or is_in_place else []
    traits += [DELEGATES] if call.word in CALLS_A_METHOD else []
    made = machine.new(Kind.MODULE, traits=[*traits, *([IN_PLACE_LAYER] if is_in_place else [])])
    return machine.emit(Effect.IMPURE, (), (made,), call)


@models("torch.nn", "Parameter")
def _make_parameter(machine: Machine, call: Call) -> Value:
    machine.escape(tuple(operands(machine, call, Kind.TORCH)))
    return (opaque_tensor(machine),)


@models("torch.nn", "Identity")
def _identity(machine: Machine, call: Call) -> Value:
    return _sequential(machine, Call(call.name))


@models("torch.nn", "ModuleList")
def _module_list(machine: Machine, call: Call) -> Value:
    """Make a `ModuleList`, which counts as a list. No method of `Module` is understood on it."""
    layers = bind(call, "modules").get("modules")
    made = machine.new(Kind.LIST, traits=["alike", RETURNS_ITSELF])
    machine.store(made, ITEMS, machine.iterate(layers) if layers else ())
    return (made,)


@models("torch.nn", "Sequential")
def _sequential(machine: Machine, call: Call) -> Value:
    require(not call.keywords and call.spread is None)
    require(all(is_kind(layer, Kind.MODULE, Kind.INSTANCE) for layer in call.args))
    made = machine.new(Kind.MODULE, traits=[SEQUENTIAL])
    machine.store(made, ITEMS, machine.sequence(Kind.TUPLE, call.args))
    return (made,)


@models("<torch module>", "__call__")
def _forward(machine: Machine, call: Call) -> Value:
    """Call a layer.

    The result also rests on the layer's weights and mode, whose changes are not followed.
    """
    layer, inputs = receiver(call), call._replace(args=call.args[1:])
    if SEQUENTIAL in layer.traits:
        value = bind(inputs, "input").get("input", ())
        layers = machine.positions(layer.field(ITEMS))
        require(layers is not None and layer not in machine.context)
        for position, inner in enumerate(layers or ()):
            with machine.in_context(layer, position):
                value = machine.call(inner, Call("", (value,)))
        return value
    require(DELEGATES not in layer.traits or is_kind(join(*inputs.values()), Kind.TORCH))
    if IN_PLACE_LAYER in layer.traits:
        for changed in tensors_in(machine, inputs.values()):
            machine.mutate(changed)
    return new_tensor(machine, inputs, is_view=PASSES in layer.traits, effect=Effect.IMPURE)


@models("torch.nn.Module", "__call__")
def _call_subclass(machine: Machine, call: Call) -> Value:
    require(call.args)
    forward = machine.attribute(call.args[0], "forward")
    return machine.call(forward, call._replace(name="", args=call.args[1:]))


def _reach_submodules(machine: Machine, module: Object) -> None:
    """Record unknown code if a submodule is not known: `Module`'s methods call those of each."""
    found = [module]
    for each in found:
        held = [atom for value in each.fields.values() for atom in value]
        if each.escape or UNKNOWN in held:
            machine.unknown()
        inner = (Kind.MODULE, Kind.INSTANCE, Kind.TUPLE, Kind.LIST)
        found += [part for part in objects(tuple(held)) if part.kind in inner and part not in found]


@models(MODULES, "eval train to cpu cuda zero_grad")
def _configure(machine: Machine, call: Call) -> Value:
    leaves(machine, list(call.values())[1:], ())
    _reach_submodules(machine, receiver(call))
    return machine.emit(Effect.IMPURE, (), NONE if call.word == "zero_grad" else call.args[0])


@models(MODULES, "load_state_dict")
def _load(machine: Machine, call: Call) -> Value:
    """Copy a state dictionary's values into the parameters."""
    _reach_submodules(machine, receiver(call))
    weights = bind(call, "self state_dict").get("state_dict", ())
    return machine.unknown(() if is_kind(weights, Kind.CHECKPOINT) else weights)


@models(MODULES, "state_dict")
def _weights(machine: Machine, call: Call) -> Value:
    bind(call, "self")
    _reach_submodules(machine, receiver(call))
    return machine.unknown()


@switches("torch", "load")
def _read_checkpoint(machine: Machine, call: Call) -> Value:
    given = bind(call, "f map_location * weights_only")
    anything = machine.unknown(*given.values())
    is_plain_data = given.get("weights_only") == literal(True)
    return anything if is_plain_data else (machine.new(Kind.CHECKPOINT),)


@models("<checkpoint>", "__getitem__")
def _part_of_checkpoint(machine: Machine, call: Call) -> Value:
    require(is_scalar(call.args[1]))
    return call.args[0]


@models(MODULES, "parameters")
def _parameters(machine: Machine, call: Call) -> Value:
    """Give the parameters, with any that a subclass has stored."""
    bind(call, "self")
    _reach_submodules(machine, receiver(call))
    return machine.collection(Kind.VIEW, (opaque_tensor(machine),))


@models("<torch module>", "weight bias", PROPERTIES)
def _parameter(machine: Machine, call: Call) -> Value:
    return (opaque_tensor(machine),)


@models("torch.nn.Module", "training", PROPERTIES)
def _training(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.IMPURE, (), BOOL)


@models("torch.optim", "SGD Adam AdamW RMSprop")
def _optimizer(machine: Machine, call: Call) -> Value:
    machine.escape(tuple(operands(machine, call, Kind.TORCH)))
    return (machine.new(Kind.OPTIMIZER),)


@models("<optimizer>", "step zero_grad")
def _step(machine: Machine, call: Call) -> Value:
    bind(call, "self * set_to_none")
    return machine.emit(Effect.IMPURE, (), NONE, call)


@models("torch.utils.data", "TensorDataset")
def _tensor_dataset(machine: Machine, call: Call) -> Value:
    """Make a dataset of tensors. A loader's workers refuse tensors that have a graph."""
    made, rows = machine.new(Kind.TORCH_DATASET), tensors_in(machine, call.values())
    machine.store(made, ITEMS, tuple(rows))
    return machine.emit(Effect.INSPECT, rows, (made,))


@models("torch.utils.data", "DataLoader")
def _loader(machine: Machine, call: Call) -> Value:
    """Make a loader of batches. Without a batch size it would give the dataset's own rows."""
    given = bind(call, "dataset batch_size shuffle * drop_last num_workers pin_memory")
    dataset = given.pop("dataset", ())
    require(is_kind(dataset, Kind.TORCH_DATASET))
    require(all(is_scalar(value, int, bool) for value in given.values()))
    made = machine.new(Kind.LOADER)
    machine.store(made, ITEMS, dataset)
    return (made,)


@models("<loader>", "__iter__")
def _batches(machine: Machine, call: Call) -> Value:
    rows = join(*map(machine.contents, objects(machine.contents(receiver(call)))))
    batch = new_tensor(machine, Call("torch.stack", (rows,)), effect=Effect.IMPURE)
    return machine.collection(Kind.LIST, batch)


@models("<loader>", "dataset", PROPERTIES)
def _dataset(machine: Machine, call: Call) -> Value:
    return machine.contents(receiver(call))


@models("<loader>, <torch dataset>", "__len__")
def _count(machine: Machine, call: Call) -> Value:
    """Give a length that may vary, as the dataset's tensors may be resized."""
    return machine.emit(Effect.IMPURE, (), COUNT)
