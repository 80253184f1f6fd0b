"""Models of PyTorch's tensors, and of the flow of autograd graphs between them.

A value that is not understood, once a PyTorch function has accepted it, is some tensor that other
code may hold too. So are the parameters of all layers.
"""

from collections.abc import Iterable

from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.numpy import nested_numbers, shape_tuple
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
from tensortune.checker.proofs.libraries.shapes import leaves, operands
from tensortune.checker.proofs.machine import Machine, UnprovableError
from tensortune.checker.proofs.values import (
    BOOL,
    COUNT,
    FLOAT,
    INT,
    NONE,
    STR,
    UNKNOWN,
    Kind,
    Object,
    Value,
    bases_of,
    held_by,
    is_kind,
    is_scalar,
    join,
    objects,
)
from tensortune.checker.semantic.stdlib import words

TENSOR, FUNCTIONAL = "<torch tensor>", "torch.nn.functional"
NEW_RESULTS = """abs add sub mul div pow neg exp log log1p sqrt square sin cos tanh sigmoid relu
    clamp softmax log_softmax sum mean std var norm matmul mm bmm cat stack where clone repeat
    gather"""
VIEWS = """view reshape flatten squeeze unsqueeze permute transpose t expand contiguous float double
    to cpu cuda __getitem__ __iter__ pos"""
WITHOUT_GRAPH = words(f"detach data argmax argmin eq ne gt lt long int bool indices {COMPARISONS}")
"""The names of the events whose result has no autograd graph."""
CUT = "cut"
"""The trait of such a result."""
CALLS_A_METHOD = words("Flatten Softmax LogSoftmax softmax log_softmax")
"""These take any object that has the method, and give whatever that gives."""
DATA_ARGUMENTS = {
    **dict.fromkeys(words("where gather linear __setitem__"), 3),
    **dict.fromkeys(words("clamp clamp_ norm dropout zeros_like ones_like"), 1),
    **dict.fromkeys(words("zeros ones full eye arange linspace"), 0),
}
"""How many of the first arguments may be tensors, if not two."""


def opaque_tensor(machine: Machine) -> Object:
    """Return a tensor that unknown code may hold too."""
    made = machine.new(Kind.TORCH, role="foreign")
    machine.escape((made,))
    return made


def tensors_in(machine: Machine, values: Iterable[Value]) -> list[Object]:
    """Return the tensors and arrays in these values, and an opaque tensor for any unknown ones."""
    given = list(values)
    found = leaves(machine, given, (Kind.TORCH, Kind.ARRAY), or_unknown=True)
    held = (value for each in held_by(join(*given)) for value in each.fields.values())
    if UNKNOWN not in join(*given, *held):
        return found
    machine.unknown()  # It may only behave like a tensor.
    return [*found, opaque_tensor(machine)]


def _require_plain_settings(machine: Machine, call: Call) -> None:
    """Require that no tensor follows the arguments for data.

    PyTorch takes a tensor for a number, or for a loss's weights, only if it has no graph.
    """
    count = min(len(call.args), DATA_ARGUMENTS.get(call.word, 2))
    leaves(machine, list(call.values())[count:], (), or_unknown=True)


def new_tensor(
    machine: Machine, call: Call, is_view: bool = False, effect: Effect = Effect.COMPUTE
) -> Value:
    """Record a call, and return its new tensor. A view may use its first argument's memory."""
    require(call.spread is None and not {"out", "inplace"} & dict(call.keywords).keys())
    traits = [CUT] if call.word in WITHOUT_GRAPH else []
    given = tensors_in(machine, call.values())
    made = machine.new(Kind.TORCH, traits=traits, role=call.name)
    machine.view(made, tensors_in(machine, call.args[:1] or call.values()) if is_view else ())
    return machine.emit(effect, given, (made,), call)


@models(TENSOR, f"{ARITHMETIC.replace(' pos', '')} {COMPARISONS} @")
def _operator(machine: Machine, call: Call) -> Value:
    """Apply an operator to tensors and scalars.

    Another kind of operand may take the operation over.
    """
    require(all(is_scalar(value) or is_kind(value, Kind.TORCH) for value in call.args))
    return new_tensor(machine, call)


@models(f"torch, {TENSOR}", f"{NEW_RESULTS} argmax argmin eq ne gt lt")
@models(FUNCTIONAL, "mse_loss l1_loss cross_entropy nll_loss softmax log_softmax gelu linear")
@models(FUNCTIONAL, "binary_cross_entropy binary_cross_entropy_with_logits max_pool2d avg_pool2d")
def _compute(machine: Machine, call: Call) -> Value:
    require("return_indices" not in dict(call.keywords) and (call.word != "where" or call.args[1:]))
    require(call.word not in CALLS_A_METHOD or is_kind(join(*call.args[:1]), Kind.TORCH))
    require(call.word != "max_pool2d" or len(call.args) <= 6)
    _require_plain_settings(machine, call)
    return new_tensor(machine, call)


@models(FUNCTIONAL, "dropout")
def _dropout(machine: Machine, call: Call) -> Value:
    bind(call, "input p training")
    _require_plain_settings(machine, call)
    return new_tensor(machine, call, is_view=True, effect=Effect.IMPURE)


@models(FUNCTIONAL, "relu")
def _relu(machine: Machine, call: Call) -> Value:
    bind(call, "input")
    return new_tensor(machine, call)


@models(f"torch, {TENSOR}", VIEWS.replace(" float double", ""))
@models(TENSOR, "float double detach long int bool")
@models(TENSOR, "T data", PROPERTIES)
def _view(machine: Machine, call: Call) -> Value:
    return new_tensor(machine, call, is_view=True)


@models(f"torch, {TENSOR}", "max min topk")
def _extreme(machine: Machine, call: Call) -> Value:
    given = bind(call, "input dim * keepdim" if call.word != "topk" else "input k dim")
    values = new_tensor(machine, call)
    if len(given) == 1:
        return values
    require(all(is_scalar(given[name], int, bool) for name in given if name != "input"))
    indices = new_tensor(machine, call._replace(name="torch.indices"))
    return machine.sequence(Kind.TUPLE, [values, indices])


@models(TENSOR, f"{IN_PLACE} __setitem__ add_ sub_ mul_ div_ copy_ zero_ clamp_")
def _update(machine: Machine, call: Call) -> Value:
    _require_plain_settings(machine, call)
    given = operands(machine, call, Kind.TORCH)
    machine.mutate(receiver(call))
    return machine.emit(Effect.COMPUTE, given, call.args[0], call)


@models("torch", "zeros ones full eye arange linspace zeros_like ones_like")
def _create(machine: Machine, call: Call) -> Value:
    _require_plain_settings(machine, call)
    return new_tensor(machine, call)


@models("torch", "rand randn randint randperm rand_like randn_like")
def _draw(machine: Machine, call: Call) -> Value:
    return new_tensor(machine, call, effect=Effect.IMPURE)


@models("torch", "tensor as_tensor from_numpy Tensor FloatTensor DoubleTensor LongTensor IntTensor")
def _convert(machine: Machine, call: Call) -> Value:
    """Make a tensor of other data.

    PyTorch writes even to a read-only array, which may show a tensor of TensorFlow's.
    """
    result = new_tensor(machine, call, is_view=call.word != "tensor")
    if any(base.kind is Kind.TENSOR for base in bases_of(objects(result))):
        raise UnprovableError(machine.node)
    return result


@models(TENSOR, "item tolist __bool__ __len__ size dim numel")
def _python_value(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.COMPUTE, operands(machine, call, Kind.TORCH), (), call)
    if call.word == "size" and len(call.args) + len(call.keywords) == 1:
        return shape_tuple(machine, call)
    require(all(is_scalar(value, int) for value in list(call.values())[1:]))
    if call.word in ("item", "__bool__"):
        return join(BOOL, INT, FLOAT)
    return nested_numbers(machine) if call.word == "tolist" else COUNT


@models(TENSOR, "device", PROPERTIES)
@models("torch", "device")
@models("torch.cuda", "is_available")
def _device(machine: Machine, call: Call) -> Value:
    """Give a device, which counts as its name."""
    operands(machine, call, Kind.TORCH)
    return BOOL if call.word == "is_available" else STR


@models(TENSOR, "numpy")
def _numpy(machine: Machine, call: Call) -> Value:
    """Give an array on the tensor's memory. PyTorch refuses that for a tensor that has a graph."""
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
    machine.emit(Effect.IMPURE)  # Any `backward` may set it.
    return machine.emit(Effect.INSPECT, [receiver(call)], (opaque_tensor(machine),))


@models("torch", "manual_seed")
def _seed(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.IMPURE, operands(machine, call), (UNKNOWN,), call)


@switches("torch", "no_grad")
def _no_grad(machine: Machine, call: Call) -> Value:
    """Make the context manager.

    `inference_mode` is not understood: its tensors are refused beside one that has a graph.
    """
    bind(call, "")
    return (machine.new(Kind.GRAD_MODE),)


@models("<grad mode>", "__enter__")
def _enter(machine: Machine, call: Call) -> Value:
    """Enter `no_grad`, but only once: entered twice, it forgets the mode to return to."""
    require(all(receiver(call) not in region.manager for region in machine.path))
    return NONE


@models("<grad mode>", "__call__")
def _decorate(machine: Machine, call: Call) -> Value:
    """Model `@torch.no_grad()` as doing nothing.

    Taking gradients to be on where they are off only adds to what a proof must show.
    """
    function = bind(call, "self function").get("function", ())
    require(is_kind(function, Kind.FUNCTION))
    return function
