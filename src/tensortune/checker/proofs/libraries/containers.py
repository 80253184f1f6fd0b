"""Models of lists, tuples, dictionaries, ranges and the iterators over them."""

from collections.abc import Iterable

from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.registry import bind, models, require
from tensortune.checker.proofs.machine import Machine, NotUnderstoodError, length_of, shape_of
from tensortune.checker.proofs.values import (
    BOOL,
    CONTAINERS,
    COUNT,
    ITEMS,
    KEYS,
    NONE,
    SEQUENCES,
    TF_VALUES,
    VARIES,
    Kind,
    Object,
    Scalar,
    Value,
    bits_of,
    constant,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
    varying,
)

LISTS, ALL = "<list>, <tuple>", "<list>, <tuple>, <dict>, <view>"
RETURNS_ITSELF = "returns itself"
"""The trait of a `ModuleList`, whose `append` does."""
KEEP = "keep"
"""The name of the event by which a container takes a PyTorch tensor, and its result's trait."""


def receiver(call: Call) -> Object:
    """Return the one object that a method is called on.

    A method that is taken from its class may be given anything.
    """
    if not call.args or len(call.args[0]) != 1 or type(made := call.args[0][0]) is not Object:
        raise NotUnderstoodError
    return made


def keep(machine: Machine, value: Value) -> Value:
    """Return a value for a container to hold.

    A PyTorch tensor gets a second name there, which tells its uses through the container apart.
    """
    tensors = [each for each in objects(value) if each.kind is Kind.TORCH]
    if not tensors:
        return value
    alias = machine.new(Kind.TORCH, traits=[KEEP])
    machine.view(alias, tensors)
    machine.emit(Effect.COMPUTE, tensors, (alias,), name=KEEP)
    return (*(atom for atom in value if atom not in tensors), alias)


def _hash(machine: Machine, key: Value) -> object:
    """Return the field for a dictionary's key."""
    tensors = [each for each in objects(key) if each.kind in (*TF_VALUES, Kind.TORCH)]
    if tensors:
        machine.emit(Effect.INSPECT, tensors)
    if others := tuple(atom for atom in key if type(atom) is not Scalar and atom not in tensors):
        machine.unknown(others)
    return ITEMS if constant(key) is VARIES else constant(key)


def make_dict(machine: Machine, pairs: list[tuple[Value, Value]], is_exact: bool = True) -> Value:
    """Return a new dictionary. Unless `is_exact`, each pair stands for any number of entries."""
    fields = [_hash(machine, key) if is_exact else ITEMS for key, _ in pairs]
    count = len(set(fields)) if is_exact and ITEMS not in fields else None
    made = machine.new(Kind.DICT, shape=(count,), role=tuple(fields))
    for field, (key, value) in zip(fields, pairs, strict=True):
        _hash(machine, key)
        machine.store(made, KEYS, key)
        machine.store(made, field, value if is_exact else keep(machine, value))
    return (made,)


def keyword_items(machine: Machine, value: Value) -> list[tuple[str, Value]] | None:
    """Return the entries of `**value`, if they are known."""
    if len(value) != 1 or not is_kind(value, Kind.DICT) or length_of(value) is None:
        return None
    [made] = objects(value)
    machine.contents(made)
    return [(key, held) for key, held in made.fields.items() if isinstance(key, str)]


@models("builtins", "dict")
def _dict(machine: Machine, call: Call) -> Value:
    require(not call.args and call.spread is None)
    return make_dict(machine, [(literal(name), value) for name, value in call.keywords])


@models("builtins", "list tuple")
def _list(machine: Machine, call: Call) -> Value:
    source, kind = bind(call, "iterable").get("iterable"), Kind(call.word)
    if source is None:
        return machine.sequence(kind, [])
    return machine.collection(kind, machine.iterate(source), length_of(source))


@models("builtins", "range")
def _range(machine: Machine, call: Call) -> Value:
    bounds = bind(call, "a b c").values()
    require(bounds and all(is_scalar(bound, int) for bound in bounds))
    known = [constant(bound) for bound in bounds]
    bits = max(map(bits_of, bounds))
    is_known = VARIES not in known and known[2:] != [0] and bits < 62
    length = len(range(*known)) if is_known else None
    return machine.collection(Kind.VIEW, (varying(int, bits, len(bounds) == 1),), length)


@models("builtins", "len")
def _len(machine: Machine, call: Call) -> Value:
    return machine.method(bind(call, "sized").get("sized", ()), "__len__")


@models(ALL, "__len__ __bool__")
def _length(machine: Machine, call: Call) -> Value:
    machine.contents(receiver(call))
    return COUNT if (count := length_of(call.args[0])) is None else literal(count)


@models(ALL, "__iter__")
def _elements(machine: Machine, call: Call) -> Value:
    made = receiver(call)
    items = machine.contents(made)
    return made.field(KEYS) if made.kind is Kind.DICT else items


@models(ALL, "__contains__")
def _contains(machine: Machine, call: Call) -> Value:
    require(is_scalar(join(call.args[1], _elements(machine, call)) or NONE))
    return BOOL


@models(LISTS, "__getitem__")
def _item(machine: Machine, call: Call) -> Value:
    made, key = receiver(call), call.args[1]
    if is_scalar(key, slice):
        require(RETURNS_ITSELF not in made.traits)
        return machine.collection(made.kind, machine.contents(made))
    require(is_scalar(key, int, bool))
    items, index = machine.positions(call.args[0]), constant(key)
    if items and index is not VARIES and -len(items) <= index < len(items):
        return items[index]  # type: ignore[no-any-return]
    return machine.contents(made)


@models("<dict>", "__getitem__ get pop")
def _entry(machine: Machine, call: Call) -> Value:
    made, given = receiver(call), bind(call, "self key default")
    field, everything = _hash(machine, given.get("key", ())), machine.contents(made)
    if call.word == "pop":
        machine.mutate(made)
    found = everything if field is ITEMS else join(made.field(field), made.field(ITEMS))
    return join(found, given.get("default", NONE if call.word == "get" else ()))


@models("<dict>", "__setitem__")
def _set_entry(machine: Machine, call: Call) -> Value:
    made, (_, key, value) = receiver(call), call.args
    machine.mutate(made)
    machine.store(made, KEYS, key)
    machine.store(made, _hash(machine, key), keep(machine, value))
    return NONE


@models("<dict>", "keys values items")
def _view(machine: Machine, call: Call) -> Value:
    made = receiver(call)
    bind(call, "self")
    keys, values = made.field(KEYS), machine.contents(made)
    item = {"keys": keys, "values": values}.get(call.word)
    pair = machine.sequence(Kind.TUPLE, [keys, values]) if item is None else item
    view = machine.collection(Kind.VIEW, pair)
    machine.view(objects(view)[0], [made])
    return view


def _add(machine: Machine, call: Call, item: Value) -> Value:
    machine.mutate(receiver(call), call.word)
    machine.store(receiver(call), ITEMS, keep(machine, item))
    return call.args[0] if call.word == "+=" or RETURNS_ITSELF in receiver(call).traits else NONE


@models("<list>", "append")
def _append(machine: Machine, call: Call) -> Value:
    return _add(machine, call, bind(call, "self item").get("item", ()))


@models("<list>", "extend +=")
def _extend(machine: Machine, call: Call) -> Value:
    source = bind(call, "self items").get("items", ())
    require(call.word == "extend" or is_kind(source, *SEQUENCES))
    return _add(machine, call, machine.iterate(source))


@models("<list>", "__setitem__")
def _set_item(machine: Machine, call: Call) -> Value:
    require(is_scalar(call.args[1], int))
    _add(machine, call, call.args[2])
    return NONE


@models("<list>", "pop clear")
def _remove(machine: Machine, call: Call) -> Value:
    require(is_scalar(bind(call, "self index").get("index", COUNT), int))
    machine.mutate(receiver(call), call.word)
    return machine.contents(receiver(call)) if call.word == "pop" else NONE


@models(LISTS, "+ *")
def _combine(machine: Machine, call: Call) -> Value:
    parts = objects(*call.args)
    factors = [each for each in call.args if is_scalar(each, int)]
    require(len(parts) + len(factors) == 2 and len(factors) == (1 if call.word == "*" else 0))
    require(all(p.kind is parts[0].kind and RETURNS_ITSELF not in p.traits for p in parts))
    lengths = [length_of((part,)) for part in parts]
    count, factor = lengths[0], constant(factors[0]) if factors else None
    length = max(factor, 0) if count == 1 and type(factor) is int else None
    return machine.collection(parts[0].kind, join(*map(machine.contents, parts)), length)


def _iterator(machine: Machine, how: str, sources: Iterable[Value], count: int | None) -> Value:
    made = machine.new(Kind.ITERATOR, shape=(count,), traits=[how])
    for position, source in enumerate(sources):
        is_lazy = is_kind(source, *CONTAINERS, Kind.VIEW, Kind.ITERATOR)
        first = () if is_lazy else machine.iterate(source)  # A tensor is unbound at once.
        items = machine.collection(Kind.VIEW, first, role=position)
        machine.store(made, position, join(source, items))
    return (made,)


def _whole_length(machine: Machine, source: Value) -> int | None:
    """Return a source's length. An iterator has one only if this expression has just made it."""
    arguments = getattr(machine.node, "args", ())
    match source:
        case (Object(kind=Kind.ITERATOR) as made,) if made.node in arguments:
            return (shape_of(made) or (None,))[0]
    return length_of(source)


@models("builtins", "zip")
def _zip(machine: Machine, call: Call) -> Value:
    require(call.spread is None and all(name == "strict" for name, _ in call.keywords))
    lengths = [_whole_length(machine, source) for source in call.args]
    known = [length for length in lengths if length is not None]
    return _iterator(machine, "zip", call.args, min(known) if known and known == lengths else None)


@models("builtins", "enumerate")
def _enumerate(machine: Machine, call: Call) -> Value:
    given = bind(call, "iterable start")
    source, start = given.get("iterable", ()), given.get("start", COUNT)
    require(is_scalar(start, int))
    count = machine.operator("+", COUNT, start) if "start" in given else COUNT
    counts = machine.collection(Kind.VIEW, count)
    return _iterator(machine, "zip", [counts, source], _whole_length(machine, source))


@models("builtins", "reversed")
def _reversed(machine: Machine, call: Call) -> Value:
    source = bind(call, "sequence").get("sequence", ())
    require(is_kind(source, *SEQUENCES, Kind.VIEW))
    return _iterator(machine, "plain", [source], length_of(source))


@models("builtins", "iter")
def _iter(machine: Machine, call: Call) -> Value:
    source = bind(call, "iterable").get("iterable", ())
    if is_kind(source, Kind.DATASET):
        return machine.call(machine.attribute(source, "make_one_shot_iterator"), Call(""))
    require(is_kind(source, *SEQUENCES, Kind.VIEW, Kind.LOADER))
    return _iterator(machine, "plain", [source], length_of(source))


@models("tqdm", "tqdm")
def _progress(machine: Machine, call: Call) -> Value:
    given = bind(call, "iterable desc total * leave disable unit ncols")
    source = given.pop("iterable", ())
    require(source and all(map(is_scalar, given.values())))
    require(is_kind(source, *SEQUENCES, Kind.VIEW, Kind.ITERATOR, Kind.LOADER, Kind.DATASET))
    return _iterator(machine, "plain", [source], _whole_length(machine, source))


@models("builtins", "next")
def _next(machine: Machine, call: Call) -> Value:
    source = bind(call, "iterator").get("iterator", ())
    require(is_kind(source, Kind.ITERATOR, Kind.DATA_ITERATOR))
    return machine.iterate(source)


@models("<iterator>", "__iter__")
def _advance(machine: Machine, call: Call) -> Value:
    made = receiver(call)
    inner = [each for each in objects(*made.fields.values()) if each.kind is Kind.ITERATOR]
    require(all(each.node is not made.node for each in inner))
    machine.mutate(made)
    items = [machine.iterate(source) for source in list(made.fields.values())]
    return machine.sequence(Kind.TUPLE, items, role=made) if "zip" in made.traits else join(*items)
