"""Models of NumPy's arrays of numbers. Its scalars count as arrays of rank 0."""

from collections.abc import Iterable

from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.containers import receiver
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
from tensortune.checker.proofs.libraries.shapes import (
    Facts,
    broadcast,
    dtype_given,
    expanded,
    facts_of,
    has_float,
    indexed,
    integers,
    operands,
    range_length,
    reshaped,
    subscripts,
)
from tensortune.checker.proofs.machine import Machine, length_of, shape_of
from tensortune.checker.proofs.values import (
    BOOL,
    COUNT,
    FLOAT,
    INT,
    NONE,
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
    only,
)

PYTHON_DTYPES = {"bool": "bool", "int": "int64", "long": "int64", "float": "float64"}
NOT_NUMBERS = {
    "complex",
    "str",
    "bytes",
    "huge",
    "object",
    "NoneType",
    "string",
    "slice",
    "ellipsis",
}


def array(
    machine: Machine,
    call: Call,
    dtype: str | None,
    shape: Shape | None,
    views: Iterable[Object] = (),
    effect: Effect = Effect.COMPUTE,
) -> Value:
    """Record a call, and return its new array, which may use the memory of `views`."""
    given = operands(machine, call, Kind.ARRAY, Kind.TENSOR)
    made = machine.new(Kind.ARRAY, dtype, shape, role=call.name)
    machine.view(made, views)
    return machine.emit(effect, given, (made,), call)


def numbers(machine: Machine, value: Value | None) -> Facts:
    """Return the facts of a value, which must hold only numbers."""
    facts = facts_of(machine, value or ())
    require(value and not facts.types & NOT_NUMBERS)
    return facts


def _natural(facts: Facts) -> str | None:
    """Return the dtype that `np.array` gives."""
    return only(PYTHON_DTYPES.get(name or "", name) for name in facts.types)


def _dtype(given: dict[str, Value], default: str | None) -> str | None:
    if "dtype" not in given:
        return default
    dtype = dtype_given(given["dtype"], PYTHON_DTYPES)
    require(dtype and dtype != "string")
    return dtype


@models("numpy", "array asarray")
def _array(machine: Machine, call: Call) -> Value:
    given = bind(call, "object dtype")
    facts = numbers(machine, given.get("object"))
    is_float = facts.types <= {"int", "float"} and has_float(machine, given["object"])
    natural = "float64" if is_float else _natural(facts)
    views = objects(given["object"]) if call.word == "asarray" else ()
    return array(machine, call, _dtype(given, natural), facts.shape, views)


@models("numpy", "zeros ones full")
def _filled(machine: Machine, call: Call) -> Value:
    is_full = call.word == "full"
    given = bind(call, "shape fill_value dtype" if is_full else "shape dtype")
    default = _natural(numbers(machine, given.get("fill_value"))) if is_full else "float64"
    return array(machine, call, _dtype(given, default), integers(machine, given.get("shape")))


@models("numpy", "arange")
def _arange(machine: Machine, call: Call) -> Value:
    given = bind(call, "start stop step * dtype")
    bounds = [value for name, value in given.items() if name != "dtype"]
    require(is_scalar(join(*bounds), int, float))
    facts = numbers(machine, join(*bounds))
    default = "float64" if any(is_scalar(bound, float) for bound in bounds) else _natural(facts)
    return array(machine, call, _dtype(given, default), (range_length(call),))


@models("numpy", "linspace")
def _linspace(machine: Machine, call: Call) -> Value:
    given = bind(call, "start stop num")
    require(is_scalar(join(*given.values()), int, float))
    return array(machine, call, "float64", integers(machine, given.get("num", literal(50))))


@models("numpy", "eye")
def _eye(machine: Machine, call: Call) -> Value:
    given = bind(call, "N * dtype")
    dtype, side = _dtype(given, "float64"), integers(machine, given.get("N")) or (None,)
    return array(machine, call, dtype, (*side, *side))


@models("numpy.random", "rand randn")
def _draw_sized(machine: Machine, call: Call) -> Value:
    require(call.args and not call.keywords)
    shape = integers(machine, machine.sequence(Kind.TUPLE, call.args))
    return array(machine, call, "float64", shape, effect=Effect.IMPURE)


@models("numpy.random", "normal uniform randint random")
def _draw(machine: Machine, call: Call) -> Value:
    given = bind(call, "size" if call.word == "random" else "a b size * loc scale low high")
    shape = integers(machine, given.get("size"))
    require(shape is not None and not is_scalar(given["size"], type(None)))
    dtype = "int64" if call.word == "randint" else "float64"
    return array(machine, call, dtype, shape, effect=Effect.IMPURE)


@switches("numpy", "load")
def _load(machine: Machine, call: Call) -> Value:
    """Treat `np.load` as unknown code: with `allow_pickle` it could call any function."""
    return machine.unknown(*bind(call, "file").values())


@models("numpy.random", "seed")
def _seed(machine: Machine, call: Call) -> Value:
    return machine.emit(Effect.IMPURE, operands(machine, call), NONE, call)


@models("<array>", f"{ARITHMETIC} {COMPARISONS}")
def _operator(machine: Machine, call: Call) -> Value:
    """Broadcast and promote the operands. A list times one of NumPy's ints is repeated."""
    require(call.word != "*" or all(each.kind is Kind.ARRAY for each in objects(*call.args)))
    each = [numbers(machine, value) for value in call.args]
    arrays = [f for f, value in zip(each, call.args, strict=True) if is_kind(value, Kind.ARRAY)]
    dtype = only(name for facts in arrays for name in facts.types)
    scalars = {name for facts in each if facts not in arrays for name in facts.types}
    # Before NumPy 2, a Python number widened narrow ints, and arrays of rank 0.
    are_scalars = all(facts.shape == () for facts in each if facts not in arrays)
    is_float = dtype == "float64" or (dtype == "float32" and all(facts.shape for facts in arrays))
    if call.word in COMPARISONS.split():
        dtype = "bool"
    elif not are_scalars:
        dtype = None
    elif dtype and "int" in dtype and (call.word == "/" or scalars == {"float"}):
        dtype = "float64"
    elif not is_float and (dtype != "int64" or not scalars <= {"int", "long"}):
        dtype = None
    return array(machine, call, dtype, broadcast([facts.shape for facts in each]))


@models("<array>", f"{IN_PLACE} __setitem__")
def _update(machine: Machine, call: Call) -> Value:
    """Change an array in place. A scalar of NumPy's is replaced, not changed."""
    operands(machine, call, Kind.ARRAY)
    machine.mutate(receiver(call))
    if call.word == "__setitem__" or shape_of(receiver(call)):
        return call.args[0]
    return join(call.args[0], machine.operator(call.word[:-1], *call.args))


@models("numpy", "sqrt exp log log1p abs square sin cos tanh")
def _elementwise(machine: Machine, call: Call) -> Value:
    """Give a new array of the same shape.

    `round` is not among them: in some releases it returns an array of ints as it is.
    """
    facts = numbers(machine, bind(call, "x").get("x"))
    return array(machine, call, _float(facts), facts.shape)


def _float(facts: Facts) -> str | None:
    return dtype if (dtype := _natural(facts)) in ("float32", "float64") else None


@models("numpy, <array>", "mean std sum max min argmax argmin")
def _reduce(machine: Machine, call: Call) -> Value:
    given = bind(call, "a axis")
    facts = numbers(machine, given.get("a"))
    dtype = "int64" if call.word.startswith("arg") else _float(facts)
    return array(machine, call, dtype, None if "axis" in given else ())


@models("numpy", "stack concatenate vstack dot matmul")
@models("<array>", "@ dot")
def _combine(machine: Machine, call: Call) -> Value:
    numbers(machine, join(*call.values()))
    require(len(call.args) <= 2)
    return array(machine, call, None, None)


@models("<array>", "astype copy")
def _copy(machine: Machine, call: Call) -> Value:
    facts = numbers(machine, call.args[0])
    given = bind(call, "self dtype" if call.word == "astype" else "self")
    return array(machine, call, _dtype(given, _natural(facts)), facts.shape)


def _view(machine: Machine, call: Call, shape: Shape | None) -> Value:
    dtype = _natural(numbers(machine, call.args[0]))
    return array(machine, call, dtype, shape, objects(call.args[0]))


@models("numpy, <array>", "reshape")
def _reshape(machine: Machine, call: Call) -> Value:
    require(len(call.args) >= 2 and not call.keywords)
    sizes = call.args[1] if len(call.args) == 2 else machine.sequence(Kind.TUPLE, call.args[1:])
    old = facts_of(machine, call.args[0]).shape
    return _view(machine, call, reshaped(old, integers(machine, sizes)))


@models("numpy", "expand_dims")
def _expand(machine: Machine, call: Call) -> Value:
    given = bind(call, "a axis")
    require(call.args)
    old = facts_of(machine, call.args[0]).shape
    return _view(machine, call, expanded(old, constant(given.get("axis", ()))))


@models("<array>", "__getitem__")
def _item(machine: Machine, call: Call) -> Value:
    parts = subscripts(machine, call.args[1])
    return _view(machine, call, indexed(shape_of(receiver(call)), parts))


@models("<array>", "__iter__")
def _rows(machine: Machine, call: Call) -> Value:
    return _view(machine, call, indexed(shape_of(receiver(call)), [COUNT]))


@models("<array>", "ravel flatten")
def _flat(machine: Machine, call: Call) -> Value:
    return _view(machine, call, reshaped(shape_of(receiver(call)), (-1,)))


@models("<array>", "T", PROPERTIES)
def _transposed(machine: Machine, call: Call) -> Value:
    shape = shape_of(receiver(call))
    return _view(machine, call, shape and shape[::-1])


@models("<array>, <torch tensor>", "shape", PROPERTIES)
def shape_tuple(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.COMPUTE, [receiver(call)])
    return machine.collection(Kind.TUPLE, COUNT)


@models("<array>", "__len__ __bool__ item tolist")
def _python_value(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.COMPUTE, operands(machine, call, Kind.ARRAY), (), call)
    if call.word == "__len__":
        return COUNT if (count := length_of(call.args[0])) is None else literal(count)
    return nested_numbers(machine) if call.word == "tolist" else join(BOOL, INT, FLOAT)


def nested_numbers(machine: Machine) -> Value:
    """Return what `tolist` gives."""
    number = join(BOOL, INT, FLOAT)
    rows = machine.collection(Kind.LIST, number)
    machine.collection(Kind.LIST, rows)  # The same list, which so holds lists too.
    return join(number, rows)
