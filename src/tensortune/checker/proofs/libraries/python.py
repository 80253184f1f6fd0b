"""Models of Python's built-in functions, and of a little of the standard library."""

import re

from tensortune.checker.proofs.events import Call, Effect
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.registry import bind, models, require, switches
from tensortune.checker.proofs.libraries.shapes import leaves
from tensortune.checker.proofs.machine import Machine, NotUnderstoodError, length_of
from tensortune.checker.proofs.values import (
    ANYTHING,
    BOOL,
    COUNT,
    FLOAT,
    INT,
    NONE,
    SEQUENCES,
    STR,
    TF_VALUES,
    VARIES,
    Kind,
    Library,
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

PRINTABLE = (*TF_VALUES, Kind.ARRAY, Kind.TORCH, Kind.DATASET, Kind.SPEC, Kind.MODULE)
FUNCTION = "its function"
PERCENT_FIELD = re.compile(r"%[^a-zA-Z%]*[a-zA-Z%]")
BRACE_FIELD = re.compile(r"\{\{|\}\}|\{[^}]*\}")


def _show(machine: Machine, call: Call) -> None:
    """Record that the arguments become text, even if the call then is not understood."""
    machine.emit(Effect.SHOW, objects(*call.values()))
    machine.emit(Effect.SHOW, leaves(machine, call.values(), PRINTABLE))


@models("builtins", "print")
@models("logging", "debug info warning error")
@models("pprint", "pprint")
def _print(machine: Machine, call: Call) -> Value:
    _show(machine, call)
    require("file" not in dict(call.keywords))
    if call.name.startswith("logging."):
        machine.emit(Effect.WRITE_FILE)
    # Under another name, AutoGraph makes an op of it.
    callee = getattr(getattr(machine.node, "func", None), "id", None)
    require(call.word != "print" or callee == "print" or not machine.is_tracing)
    return machine.emit(Effect.PRINT, (), NONE, call)


@models("builtins", "str repr format")
def _text(machine: Machine, call: Call) -> Value:
    _show(machine, call)
    return STR


@models("<scalar>", "format %s")
def _fill_in(machine: Machine, call: Call) -> Value:
    """Format a string. A field that formats a number shows nothing else of a tensor."""
    (template, *given), is_percent = call.args, call.word == "%s"
    text = constant(template)
    if is_percent and is_kind(given[0], Kind.TUPLE):
        given = machine.positions(given[0]) or given
    pattern = PERCENT_FIELD if is_percent else BRACE_FIELD
    fields = pattern.findall(text) if type(text) is str else []
    specs = [spec for spec in fields if spec not in ("%%", "{{", "}}")]
    is_paired = len(specs) == len(given) and not call.keywords and call.spread is None
    are_plain = is_paired and not any(re.search(r"^\{[^:}]|[(*]|.\{", spec) for spec in specs)
    if not are_plain:
        _show(machine, call)
    for spec, value in zip(specs, given, strict=True) if are_plain else ():
        is_number = re.search(r"[defg]}?$", spec) and not is_kind(value, Kind.TUPLE)
        conversion = Library("builtins.float" if is_number else "builtins.str")
        machine.call((conversion,), Call("", (value,)))
    return (Scalar(bytes),) if is_scalar(template, bytes) else STR


@models("builtins", "getattr")
def _get_attribute(machine: Machine, call: Call) -> Value:
    """Read an attribute by a constant name.

    By a computed name, it may reach any variable through a function or a class.
    """
    given = bind(call, "owner name")
    owner, name = given.get("owner", ()), constant(given.get("name", ()))
    if type(name) is str:
        return machine.attribute(owner, name)
    require(is_kind(owner, *TF_VALUES))
    return machine.unknown(*call.args)


@switches("warnings", "filterwarnings simplefilter")
def _ignore_warnings(machine: Machine, call: Call) -> Value:
    require(call.args and constant(call.args[0]) == "ignore")
    return NONE


@models("builtins", "isinstance id")
def _inspect(machine: Machine, call: Call) -> Value:
    machine.emit(Effect.INSPECT, objects(*call.args[:1]))
    require(call.word == "isinstance" and len(call.args) == 2)
    classes = machine.positions(call.args[1]) or [call.args[1]]
    require(all(type(atom) is Library for each in classes for atom in each))
    require(ANYTHING[0] not in call.args[0])
    return BOOL


@models("builtins", "dir")
def _names(machine: Machine, call: Call) -> Value:
    """Model `dir(x)`. Without an argument it would show the variables."""
    require(len(call.args) == 1)
    machine.unknown(*call.args)
    return machine.collection(Kind.LIST, STR)


@models("builtins", "float int bool")
def _convert(machine: Machine, call: Call) -> Value:
    value = bind(call, "value").get("value", COUNT)
    others = tuple(atom for atom in value if type(atom) is not Scalar)
    if others:
        require(is_kind(others, *TF_VALUES, Kind.ARRAY, Kind.TORCH))
        machine.method(others, "__bool__")
    whole = value if is_scalar(value, int) else INT
    real = (varying(float, bits_of(value)),) if is_scalar(value, int) else FLOAT
    return {"float": real, "int": whole, "bool": BOOL}[call.word]


@models("builtins", "abs round min max")
def _of_numbers(machine: Machine, call: Call) -> Value:
    require(not call.keywords and call.spread is None)
    is_listed = call.word in ("min", "max") and len(call.args) == 1
    given = machine.iterate(call.args[0]) if is_listed else join(*call.args)
    require(is_scalar(given, int, float) or not given)
    found = [varying(atom.type, atom.bits) for atom in given if type(atom) is Scalar]
    return join(tuple(found), INT if call.word == "round" else ())


@models("builtins", "sum")
def _sum(machine: Machine, call: Call) -> Value:
    given = bind(call, "iterable start")
    items, total = machine.iterate(given.get("iterable", ())), given.get("start", literal(0))
    is_filled = bool(length_of(given.get("iterable", ())))
    first = machine.operator("+", total, items)
    later = machine.operator("+", first, items)
    unbounded = tuple(Scalar(atom.type) for atom in later if type(atom) is Scalar)
    return join(() if is_filled else total, first, later, unbounded)


@models("math", "sqrt exp log log2 log10 sin cos tanh pow floor ceil")
def _math(machine: Machine, call: Call) -> Value:
    require(is_scalar(join(*call.values()), int, float))
    return INT if call.word in ("floor", "ceil") else FLOAT


@models("time", "time perf_counter monotonic sleep")
@models("random", "random uniform gauss randint seed")
def _impure(machine: Machine, call: Call) -> Value:
    require(all(map(is_scalar, call.values())))
    result = {"sleep": NONE, "seed": NONE, "randint": INT}.get(call.word, FLOAT)
    return machine.emit(Effect.IMPURE, (), result, call)


@models("os.path", "join basename dirname")
@models("<scalar>", "lower upper strip replace zfill")
def _string(machine: Machine, call: Call) -> Value:
    require(all(is_scalar(value, str, int) for value in call.values()))
    return STR


@models("<scalar>", "join")
def _join(machine: Machine, call: Call) -> Value:
    given = bind(call, "self parts")
    require(is_scalar(given["self"], str))
    require(is_scalar(machine.iterate(given.get("parts", ())), str))
    return STR


@models("<scalar>", "__iter__ __getitem__ __len__ __contains__")
def _characters(machine: Machine, call: Call) -> Value:
    require(is_scalar(call.args[0], str) and all(map(is_scalar, call.args)))
    return {"__len__": COUNT, "__contains__": BOOL}.get(call.word, STR)


@models("builtins.object, torch.nn.Module", "__init__")
def _nothing(machine: Machine, call: Call) -> Value:
    bind(call, "self")
    return NONE


def make_partial(machine: Machine, function: Value, call: Call) -> Value:
    """Return a `functools.partial` or a bound method, which holds the call's arguments."""
    names = tuple(name for name, _ in call.keywords)
    is_method = len(call.args) == 1 and len(call.args[0]) == 1
    owner = objects(call.args[0]) if is_method else ()
    role = _role(function, owner)
    made = machine.new(Kind.PARTIAL, shape=(len(call.args),), traits=names, role=role)
    machine.store(made, FUNCTION, function)
    for key, value in (*enumerate(call.args), *call.keywords):
        machine.store(made, key, value)
    return (made,)


def _role(function: Value, owner: Value) -> Value:
    """Each method of each object is a partial of its own. Partials of partials share one."""
    return tuple(a for a in (*function, *owner) if not is_kind((a,), Kind.PARTIAL))


@models("functools", "partial")
def _partial(machine: Machine, call: Call) -> Value:
    require(call.args and call.spread is None)
    require(not is_kind(call.args[0], Kind.PARTIAL, *SEQUENCES))
    require(not any(each.kind is Kind.PARTIAL for each in objects(call.args[0])))
    return make_partial(machine, call.args[0], call._replace(args=call.args[1:]))


@models("<partial>", "__call__")
def _call_partial(machine: Machine, call: Call) -> Value:
    made = receiver(call)
    if made.escape and made.traits:  # Its `keywords` can be changed.
        raise NotUnderstoodError
    first = tuple(made.field(position) for position in range((made.shape or (0,))[0] or 0))
    keywords = {name: made.field(name) for name in sorted(made.traits)} | dict(call.keywords)
    if call.spread is not None:
        keywords = {name: join(value, call.spread) for name, value in keywords.items()}
    inner = Call("", (*first, *call.args[1:]), tuple(keywords.items()), call.spread)
    return machine.call(made.field(FUNCTION), inner)


@models("<function>, <partial>", "__bool__")
def _true(machine: Machine, call: Call) -> Value:
    return literal(True)


@models("<scalar>", "__bool__")
def _truth(machine: Machine, call: Call) -> Value:
    return BOOL if constant(call.args[0]) is VARIES else literal(bool(constant(call.args[0])))
