"""How many axes a NumPy value is shown to have, on the path that shows most."""

from tensortune.checker.frameworks.numpy import numpy_api
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.definitions import results
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.list_elements import PICKS, expressions, items, sources
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.path_conditions import guards
from tensortune.checker.semantic.points_to.objects import Holds, allocations, constants, is_a
from tensortune.checker.semantic.points_to.types import ANNOTATED_ELEMENTS
from tensortune.checker.semantic.program import Arguments, Value
from tensortune.checker.semantic.query.memo import fixpoint
from tensortune.core.graphs import breadth_first

ELEMENTWISE_OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "<", "<=", ">", ">=", "==", "!=")
SEQUENCES = (Kind.LIST, Kind.TUPLE)
MANY_AXES = 6
"""More count as this many, so that a loop which adds an axis on each iteration has an answer."""


def is_always_sequence(given: Value, call: Value) -> bool:
    """Whether a list reaches the call, and no test of its type or items may send it elsewhere.

    Such a test is:

        if isinstance(batch[0], float):
            return torch.tensor(batch)
    """
    if any(_looks_at_item(guard.test, given) for guard in guards(call)):
        return False
    is_handed_over = given.tag == Tag.PARAM and not any(guards(call))
    return is_handed_over or is_a(given, SEQUENCES) is Holds.MUST


def _looks_at_item(test: Value, container: Value) -> bool:
    parts = breadth_first([test], lambda term: term.operands if term is not container else ())
    return any(part.tag == Tag.ITEM and part.base is container for part in parts)


@fixpoint(0)
def item_axes(container: Value) -> int:
    """Return the axes of the arrays in a list, or in its inner lists; 0 if it shows none."""
    found = [
        item_axes(item) if allocations(item, SEQUENCES) else _axes(item)
        for item in items(container)
    ]
    for source in (each for whole in expressions(container) for each in sources(whole)):
        found.append(max(_axes(source) - 1, _of_mapped(source)))
    makers = [pointee.maker or "" for pointee in allocations(container, SEQUENCES)]
    is_declared = any(
        maker.startswith(ANNOTATED_ELEMENTS) and "ndarray" in maker.lower() for maker in makers
    )
    return max([int(is_declared), *found])


def _of_mapped(source: Value) -> int:
    """Return the axes of the items of a call such as `map(np.array, rows)`."""
    if source.tag != Tag.CALL or source.callee.name != "map" or len(source.inputs) < 3:
        return 0
    function = source.argument(0)
    if not any(name.startswith(("numpy.", "cv2.")) for name in library_names(function)):
        return _max_axes(results(source))
    return numpy_api.MIN_AXES.get(function.name or "", int(function.name in numpy_api.CONVERTERS))


@fixpoint(0)
def _axes(value: Value) -> int:
    terms = expressions(value) if value.tag != Tag.CONST else ()
    found = max((_of_term(term) for term in terms), default=0)
    sites = [pointee.site for pointee in allocations(value, (Kind.ARRAY,)) if pointee.site]
    is_declared = any(site.tag in (Tag.PARAM, Tag.ANNOTATED) for site in sites)  # `x: np.ndarray`
    return min(found, MANY_AXES) or int(is_declared)


def _max_axes(values: list[Value]) -> int:
    return max((_axes(value) for value in values), default=0)


def _of_term(term: Value) -> int:
    if term.tag == Tag.CALL:
        return _of_call(term)
    if term.is_op(*ELEMENTWISE_OPERATORS):
        return 0 if is_a(term, (Kind.TORCH_TENSOR,)) else _max_axes(term.operands)
    if term.tag == Tag.ATTR:
        return _axes(term.base) if term.identifier in numpy_api.SAME_SHAPE_FIELDS else 0
    if term.tag == Tag.UNPACK and _is_observation(term):
        return 1
    whole = _axes(term.base) if term.tag in PICKS else 0
    if not whole or term.tag != Tag.ITEM:
        return max(whole - 1, 0)
    key = term.key
    keys = key.operands if key.tag == Tag.CONTAINER and key.container_type == "tuple" else [key]
    kept = sum(k.is_op("slice") or is_a(k, (Kind.LIST,)) is Holds.MUST for k in keys)
    added = sum(k.name == "newaxis" or (k.tag == Tag.CONST and k.literal is None) for k in keys)
    return max(whole - len(keys) + added, 0) + kept + added


def _is_observation(part: Value) -> bool:
    """Whether it is the state after a step of a Gym environment that gives arrays.

    For example:

        env = gym.make("CartPole-v1")
        state, reward, done, info = env.step(action)
    """
    step = part.base
    if part.position != 0 or step.method != "step":
        return False
    envs = [env.base if env.name == "unwrapped" else env for env in expressions(step.receiver)]
    names = [
        name
        for env in envs
        if env.tag == Tag.CALL and numpy_api.GYM_MAKERS.intersection(library_names(env.callee))
        for given in env.operands[1:2]
        for name in constants(given) or ()
    ]
    return bool(names) and all(str(name).startswith(numpy_api.GYMS_OF_ARRAYS) for name in names)


def _of_call(call: Value) -> int:
    name, given = call.callee.name or "", call.arguments
    if call.method == "numpy":
        return int(not all(map(_is_one_number, expressions(_unconverted(call.receiver)))))
    is_method = call.method and not library_names(call.callee)
    if is_method and (_axes(call.receiver) or allocations(call.receiver, (Kind.ARRAY,))):
        given = Arguments((call.receiver,)).followed_by(given)
    elif not allocations(call, (Kind.ARRAY,)):
        return 0
    if name in numpy_api.SIZE_AT or name in numpy_api.LOOSE_SIZES:
        return _of_size(name, given)
    if name in numpy_api.ELEMENTWISE:
        return _max_axes(given.values) if name != "where" or len(given.values) > 1 else 0
    first = given.values[0] if given.values else None
    if first is None or name in numpy_api.MIN_AXES:
        return numpy_api.MIN_AXES.get(name, 0)
    if name in numpy_api.CONVERTERS or name in numpy_api.ADD_AXIS:
        if name in numpy_api.CONVERTERS and is_a(first, SCALARS) is Holds.MUST:
            return 0
        is_nested = bool(allocations(first, SEQUENCES))
        inner = _nesting(first) if is_nested else max(_axes(first), 1)
        return inner + (name == "expand_dims")
    axis = given.get(1, "axis")
    if name in numpy_api.REDUCTIONS and axis and type(axis.literal) is int:
        known = _axes(first) or _nesting(first)
        return known - 1 if known > 1 else int(not known or axis.literal > 0)
    return 0


def _unconverted(tensor: Value) -> Value:
    """Return the `x` of `x.detach().cpu()` or `x.data`."""
    while tensor.method in torch_api.SAME_NUMBERS or (
        tensor.tag == Tag.ATTR and tensor.name == "data"
    ):
        tensor = tensor.receiver if tensor.method else tensor.base
    return tensor


def _is_one_number(tensor: Value) -> bool:
    """Whether a tensor is a loss, or is reduced along all its axes."""
    tensor = _unconverted(tensor)
    if tensor.tag != Tag.CALL:
        return False
    callee = tensor.callee
    if callee.name in torch_api.TO_ONE_NUMBER:
        return len(tensor.arguments.values) == bool(library_names(callee))
    return torch_api.is_loss_name(callee.name or "") and "reduction" not in tensor.keyword_names


@fixpoint(0)
def _nesting(sequence: Value) -> int:
    """Return the axes of the array that a list would make."""
    if not allocations(sequence, SEQUENCES):
        return _axes(sequence)
    # Items that differ in their axes make an array of objects.
    return min(1 + min(map(_nesting, items(sequence)), default=0), MANY_AXES)


def _of_size(name: str, given: Arguments) -> int:
    """Return the axes that a size gives, as in `np.zeros((2, 3))` or `np.random.rand(2, 3)`."""
    position = numpy_api.SIZE_AT.get(name, 0)
    if name in numpy_api.LOOSE_SIZES and len(given.positional) > position + 1:
        return len(given.positional) - position
    size = given.get(position, "size", "shape")
    if size is None:
        return int(bool(given.spread) and name in numpy_api.LOOSE_SIZES)
    shapes = [pointee.site for pointee in allocations(size, CONTAINERS) if pointee.site]
    written = [len(shape.inputs) for shape in shapes if shape.tag == Tag.CONTAINER]
    return max(written, default=int(size.tag != Tag.CONST or size.literal is not None))
