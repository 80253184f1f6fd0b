"""PyTorch's tensors, its own layers, and the flow of autograd graphs between them.

A value that is not understood, once a PyTorch function has accepted it, is some tensor that other
code may hold too. So are the parameters of all layers.
"""

from collections.abc import Iterable

from tensortune.checker.knowledge.python import words
from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.data import leaves, operands
from tensortune.checker.proofs.libraries.numpy import nested_numbers
from tensortune.checker.proofs.libraries.registry import (
    ARITHMETIC,
    COMPARISONS,
    IN_PLACE,
    PROPERTIES,
    bind,
    models,
    require,
    switches,
)
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    BOOL,
    COUNT,
    FLOAT,
    INT,
    ITEMS,
    NONE,
    STR,
    UNKNOWN,
    Kind,
    Object,
    Value,
    held_by,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
)

TENSOR, FUNCTIONAL = "<torch tensor>", "torch.nn.functional"
MODULES = "<torch module>, torch.nn.Module"
"""PyTorch's own layers, and the program's subclasses of `Module`."""
NEW_RESULTS = """abs add sub mul div pow neg exp log log1p sqrt square sin cos tanh sigmoid relu
    clamp softmax log_softmax sum mean std var norm matmul mm bmm cat stack where clone repeat
    gather"""
VIEWS = """view reshape flatten squeeze unsqueeze permute transpose t expand contiguous float double
    to cpu cuda __getitem__ __iter__ pos"""
WITHOUT_GRAPH = words(f"detach data argmax argmin eq ne gt lt long int bool indices {COMPARISONS}")
"""The names of the events whose result has no autograd graph."""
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
PASSES, IN_PLACE_LAYER, SEQUENTIAL, FLATTENS, CUT = (
    "passes in-place sequential flattens cut".split()
)


def overrides_module(name: str) -> bool:
    """Whether `Module`'s own code may use an attribute of this name."""
    return name in MODULE_API or (name.startswith(("_", "register_")) and name != "__init__")


def _foreign(machine: Machine) -> Object:
    made = machine.new(Kind.TORCH, role="foreign")
    machine.escape((made,))
    return made


def _inputs(machine: Machine, values: Iterable[Value]) -> list[Object]:
    given = list(values)
    found = leaves(machine, given, (Kind.TORCH, Kind.ARRAY), or_unknown=True)
    held = (value for each in held_by(join(*given)) for value in each.fields.values())
    if UNKNOWN not in join(*given, *held):
        return found
    machine.unknown()  # It may only behave like a tensor.
    return [*found, _foreign(machine)]


def _result(
    machine: Machine, call: Call, is_view: bool = False, effect: Effect = Effect.COMPUTE
) -> Value:
    require(call.spread is None and not {"out", "inplace"} & dict(call.keywords).keys())
    traits = [CUT] if call.word in WITHOUT_GRAPH else []
    given = _inputs(machine, call.values())
    made = machine.new(Kind.TORCH, traits=traits, role=call.name)
    machine.view(made, _inputs(machine, call.args[:1] or call.values()) if is_view else ())
    return machine.emit(effect, given, (made,), call)


@models(TENSOR, f"{ARITHMETIC.replace(' pos', '')} {COMPARISONS} @")
def _operator(machine: Machine, call: Call) -> Value:
    """Another kind of operand may take the operation over."""
    require(all(is_scalar(value) or is_kind(value, Kind.TORCH) for value in call.args))
    return _result(machine, call)


@models(f"torch, {TENSOR}", f"{NEW_RESULTS} argmax argmin eq ne gt lt")
@models(FUNCTIONAL, "mse_loss l1_loss cross_entropy nll_loss softmax log_softmax gelu linear")
@models(FUNCTIONAL, "binary_cross_entropy binary_cross_entropy_with_logits max_pool2d avg_pool2d")
def _compute(machine: Machine, call: Call) -> Value:
    require("return_indices" not in dict(call.keywords) and (call.word != "where" or call.args[1:]))
    require(call.word != "max_pool2d" or len(call.args) <= 6)
    return _result(machine, call)


@models(FUNCTIONAL, "dropout")
def _dropout(machine: Machine, call: Call) -> Value:
    bind(call, "input p training")
    return _result(machine, call, is_view=True)


@models(FUNCTIONAL, "relu")
def _relu(machine: Machine, call: Call) -> Value:
    bind(call, "input")
    return _result(machine, call)


@models(f"torch, {TENSOR}", VIEWS.replace(" float double", ""))
@models(TENSOR, "float double detach long int bool")
@models(TENSOR, "T data", PROPERTIES)
def _view(machine: Machine, call: Call) -> Value:
    return _result(machine, call, is_view=True)


@models(f"torch, {TENSOR}", "max min topk")
def _extreme(machine: Machine, call: Call) -> Value:
    given = bind(call, "input dim * keepdim" if call.word != "topk" else "input k dim")
    values = _result(machine, call)
    if len(given) == 1:
        return values
    require(all(is_scalar(given[name], int, bool) for name in given if name != "input"))
    indices = _result(machine, call._replace(name="torch.indices"))
    return machine.sequence(Kind.TUPLE, [values, indices])


@models(TENSOR, f"{IN_PLACE} __setitem__ add_ sub_ mul_ div_ copy_ zero_ clamp_")
def _update(machine: Machine, call: Call) -> Value:
    given = operands(machine, call, Kind.TORCH)
    machine.mutate(receiver(call))
    return machine.emit(Effect.COMPUTE, given, call.args[0], call)


@models("torch", "zeros ones full eye arange linspace zeros_like ones_like")
def _create(machine: Machine, call: Call) -> Value:
    return _result(machine, call)


@models("torch", "rand randn randint randperm rand_like randn_like")
def _draw(machine: Machine, call: Call) -> Value:
    return _result(machine, call, effect=Effect.IMPURE)


@models("torch", "tensor as_tensor from_numpy Tensor FloatTensor DoubleTensor LongTensor IntTensor")
def _convert(machine: Machine, call: Call) -> Value:
    return _result(machine, call, is_view=call.word != "tensor")


@models(TENSOR, "item tolist __bool__ __len__ size dim numel")
def _python_value(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.COMPUTE, operands(machine, call, Kind.TORCH), (), call)
    if call.word == "size" and len(call.args) + len(call.keywords) == 1:
        return _shape(machine, call)
    if call.word in ("item", "__bool__"):
        return join(BOOL, INT, FLOAT)
    return nested_numbers(machine) if call.word == "tolist" else COUNT


@models(TENSOR, "shape", PROPERTIES)
def _shape(machine: Machine, call: Call) -> Value:
    return machine.collection(Kind.TUPLE, COUNT)


@models(TENSOR, "device", PROPERTIES)
@models("torch", "device")
@models("torch.cuda", "is_available")
def _device(machine: Machine, call: Call) -> Value:
    """A device counts as its name."""
    operands(machine, call, Kind.TORCH)
    return BOOL if call.word == "is_available" else STR


@models(TENSOR, "numpy")
def _numpy(machine: Machine, call: Call) -> Value:
    """It refuses a tensor that has a graph."""
    bind(call, "self")
    made = machine.new(Kind.ARRAY)
    machine.view(made, [receiver(call)])
    return machine.emit(Effect.INSPECT, [receiver(call)], (made,))


@models(TENSOR, "backward")
def _backward(machine: Machine, call: Call) -> Value:
    bind(call, "self * retain_graph")
    machine.emit(Effect.INSPECT, operands(machine, call, Kind.TORCH), NONE, call)
    return machine.emit(Effect.IMPURE, (), NONE)


@models(TENSOR, "grad", PROPERTIES)
def _gradient(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.INSPECT, [receiver(call)], (_foreign(machine),))


@models("torch", "manual_seed")
def _seed(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.IMPURE, operands(machine, call), (UNKNOWN,), call)


@switches("torch", "no_grad inference_mode")
def _no_grad(machine: Machine, call: Call) -> Value:
    bind(call, "")
    return (machine.new(Kind.GRAD_MODE),)


@models("<grad mode>", "__enter__")
def _enter(machine: Machine, call: Call) -> Value:
    return NONE


@models("<grad mode>", "__call__")
def _decorate(machine: Machine, call: Call) -> Value:
    """Taking gradients to be on where they are off only adds to what a proof must show."""
    return bind(call, "self function").get("function", ())


@models("torch.nn", f"{COMPUTING_LAYERS} {PASSING_LAYERS}")
def _layer(machine: Machine, call: Call) -> Value:
    """No layer takes `max_norm` or `return_indices` among its first three arguments."""
    options = dict(call.keywords)
    require(
        LAYER_OPTIONS.issuperset(options) and len(call.args) <= (4 if "Conv" in call.word else 3)
    )
    operands(machine, call)
    has_flag = any(is_scalar(value, bool) for value in call.args) or (
        call.word in ("ReLU", "SiLU") and call.args
    )
    is_in_place = options.get("inplace", literal(False)) != literal(False) or has_flag
    is_in_place = is_in_place or (
        call.word in ("LeakyReLU", "Dropout", "Dropout2d") and len(call.args) > 1
    )
    traits = [PASSES] if call.word in PASSING_LAYERS.split() or is_in_place else []
    traits += [FLATTENS] if call.word == "Flatten" else []
    made = machine.new(Kind.MODULE, traits=[*traits, *([IN_PLACE_LAYER] if is_in_place else [])])
    return machine.emit(Effect.IMPURE, (), (made,), call)


@models("torch.nn", "Parameter")
def _make_parameter(machine: Machine, call: Call) -> Value:
    machine.escape(tuple(operands(machine, call, Kind.TORCH)))
    return (_foreign(machine),)


@models("torch.nn", "Identity")
def _identity(machine: Machine, call: Call) -> Value:
    return _sequential(machine, Call(call.name))


@models("torch.nn", "ModuleList")
def _module_list(machine: Machine, call: Call) -> Value:
    """It counts as a list. No method of `Module` is understood on it."""
    layers = bind(call, "modules").get("modules")
    return machine.collection(Kind.LIST, machine.iterate(layers) if layers else ())


@models("torch.nn", "Sequential")
def _sequential(machine: Machine, call: Call) -> Value:
    require(not call.keywords and call.spread is None)
    require(all(is_kind(layer, Kind.MODULE, Kind.INSTANCE) for layer in call.args))
    made = machine.new(Kind.MODULE, traits=[SEQUENTIAL])
    machine.store(made, ITEMS, machine.sequence(Kind.TUPLE, call.args))
    return (made,)


@models("<torch module>", "__call__")
def _forward(machine: Machine, call: Call) -> Value:
    layer, inputs = receiver(call), call._replace(args=call.args[1:])
    if SEQUENTIAL in layer.traits:
        value = bind(inputs, "input").get("input", ())
        layers = machine.positions(layer.field(ITEMS))
        require(layers is not None and layer not in machine.context)
        for position, inner in enumerate(layers or ()):
            with machine.in_context(layer, position):
                value = machine.call(inner, Call("", (value,)))
        return value
    require(FLATTENS not in layer.traits or is_kind(join(*inputs.values()), Kind.TORCH))
    if IN_PLACE_LAYER in layer.traits:
        for changed in _inputs(machine, inputs.values()):
            machine.mutate(changed)
    return _result(machine, inputs, is_view=PASSES in layer.traits)


@models("torch.nn.Module", "__call__")
def _call_subclass(machine: Machine, call: Call) -> Value:
    return machine.call(
        machine.attribute(call.args[0], "forward"), call._replace(name="", args=call.args[1:])
    )


@models("torch.nn.Module", "__init__")
def _initialise(machine: Machine, call: Call) -> Value:
    bind(call, "self")
    return NONE


def _reach_submodules(machine: Machine, module: Object) -> None:
    """These methods call those of each submodule, which may be any code."""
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
    """It copies the values into the parameters."""
    _reach_submodules(machine, receiver(call))
    return machine.unknown(bind(call, "self state_dict").get("state_dict", ()))


@models(MODULES, "parameters")
def _parameters(machine: Machine, call: Call) -> Value:
    """They include any tensors that a subclass has stored, if those are parameters."""
    bind(call, "self")
    _reach_submodules(machine, receiver(call))
    return machine.collection(Kind.VIEW, (_foreign(machine),))


@models("<torch module>", "weight bias", PROPERTIES)
def _parameter(machine: Machine, call: Call) -> Value:
    return (_foreign(machine),)


@models("torch.nn.Module", "training", PROPERTIES)
def _training(machine: Machine, call: Call) -> Value:
    return BOOL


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
    made = machine.new(Kind.TORCH_DATASET)
    machine.store(made, ITEMS, tuple(_inputs(machine, call.values())))
    return (made,)


@models("torch.utils.data", "DataLoader")
def _loader(machine: Machine, call: Call) -> Value:
    """Without a batch size it would give the dataset's own rows."""
    given = bind(call, "dataset batch_size shuffle * drop_last num_workers pin_memory")
    dataset = given.pop("dataset", ())
    require(
        is_kind(dataset, Kind.TORCH_DATASET)
        and all(is_scalar(v, int, bool) for v in given.values())
    )
    made = machine.new(Kind.LOADER)
    machine.store(made, ITEMS, dataset)
    return (made,)


@models("<loader>", "__iter__")
def _batches(machine: Machine, call: Call) -> Value:
    rows = join(*map(machine.contents, objects(machine.contents(receiver(call)))))
    batch = _result(machine, Call("torch.stack", (rows,)), effect=Effect.IMPURE)
    return machine.collection(Kind.LIST, batch)


@models("<loader>, <torch dataset>", "__len__")
def _count(machine: Machine, call: Call) -> Value:
    return COUNT
