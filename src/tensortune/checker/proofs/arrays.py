"""The proof that a tensor made from `np.array(rows)` equals one made from the list."""

import ast

from tensortune.checker.proofs.events import Block, Effect, Event, Visit, is_within
from tensortune.checker.proofs.execution import (
    Execution,
    during,
    require,
    require_no_escape,
    surely_precedes,
    views_of,
)
from tensortune.checker.proofs.libraries.shapes import common_shape, dtype_given
from tensortune.checker.proofs.machine import length_of, shape_of
from tensortune.checker.proofs.scopes import Scope
from tensortune.checker.proofs.values import SEQUENCES, Kind, Object, is_kind, join, objects, only

TYPED_MAKERS = {
    **dict.fromkeys(("Tensor", "FloatTensor"), "float32"),
    "DoubleTensor": "float64",
    "LongTensor": "int64",
    "IntTensor": "int32",
}
INTS = ("uint8", "int8", "int16", "int32", "int64")
FLOATS = ("float16", "float32", "float64")
CONVERTED_ALIKE = {
    **dict.fromkeys(FLOATS, (*INTS, *FLOATS, "bool")),
    "int64": INTS,
    "int32": INTS[:-1],
    "uint8": INTS[:1],
    "bool": ("bool",),
}
"""What may become each dtype. A value out of range raises in a list, and wraps in an array."""
ALIKE = "the arrays hold numbers, have one dtype and one shape, and are neither empty nor masked"


def prove_stacking(run: Execution, call: ast.Call, data: ast.expr) -> None:
    """Prove that a call makes the same tensor if `data` is wrapped in `np.array`.

    rows = [np.zeros(3) for _ in range(n)]
    torch.tensor(rows)
    """
    for site in run.visits(call):
        [given], [callee] = run.visits(data, site), run.visits(call.func, site)
        require(not is_within(site.path, Block.TRY), "no error is caught")
        lists = objects(given.value)
        require(is_kind(given.value, *SEQUENCES), ALIKE, data)
        rows = join(*(row for each in lists for row in each.fields.values()))
        require(is_kind(rows, Kind.ARRAY), ALIKE, data)
        require_no_escape((*lists, *objects(rows)), ALIKE)
        shape = common_shape([shape_of(row) for row in objects(rows)])
        dtype = only(row.dtype for row in objects(rows))
        is_filled = shape and all(length and length > 0 for length in shape)
        require(is_filled and dtype in CONVERTED_ALIKE["float32"], ALIKE)
        events = run.own_events(call, site, Effect.COMPUTE)
        require(len(events) == len(callee.value) == 1)
        later = range(given.times.stop, site.times.stop)  # The list is now copied before these.
        run.require_effects(later, (Effect.NEW, Effect.READ, Effect.COMPUTE))
        _require_same_tensor(run, events[0], dtype, lists, data, given)


def _require_same_tensor(
    run: Execution,
    made: Event,
    dtype: str | None,
    lists: tuple[Object, ...],
    data: ast.expr,
    given: Visit,
) -> None:
    """Require the same dtype and values, and that nothing notices the shared memory."""
    assert made.call is not None
    options = dict(made.call.keywords)
    require(len(made.call.args) <= 1)
    require(options.keys() <= {"data", "dtype", "device", "requires_grad"})
    if "dtype" in options or made.call.word in TYPED_MAKERS:
        wanted = TYPED_MAKERS.get(made.call.word) or dtype_given(options["dtype"], {})
        fits = dtype in CONVERTED_ALIKE.get(wanted or "", ())
        require(fits, "every value fits the tensor's dtype")
    else:
        is_filled = all(
            length_of((each,)) or _is_appended_to(run, each, data, given) for each in lists
        )
        require(is_filled, "the list is never empty, which would give float64")
    if made.call.word != "tensor":
        claim = "the tensor is not resized: it now uses the array's memory"
        require_no_escape(views_of(objects(made.result)), claim)


def _is_appended_to(run: Execution, rows: Object, data: ast.expr, given: Visit) -> bool:
    """Whether a list that only grows surely gets an item, between its literal and this read."""
    writes, made = run.writes(rows), run.last_made(rows, given.times.start)
    if not made or not isinstance(data, ast.Name) or any(e.name != "append" for e in writes):
        return False
    since = range(made.time, given.times.start)
    owner_scope = given.scope.binding_scope(data.id)
    bindings = during(run.writes(owner_scope.holder, data.id), since)
    if [event.result for event in bindings] != [(rows,)]:
        return False
    if not surely_precedes(bindings[0], given.path, since.stop):
        return False
    return any(
        _appends_to(run, event, data.id, owner_scope, rows)
        and surely_precedes(event, given.path, since.stop)
        and all(region.is_certain or region in made.path for region in event.path)
        for event in during(writes, range(bindings[0].time, since.stop))
    )


def _appends_to(run: Execution, event: Event, name: str, owner_scope: Scope, rows: Object) -> bool:
    """Whether an event is `name.append(...)`, where the name always is this list."""
    match event.node:
        case ast.Call(func=ast.Attribute(value=ast.Name() as receiver)) if receiver.id == name:
            seen = [(each.scope.binding_scope(name), each.value) for each in run.visits(receiver)]
            return all(each == (owner_scope, (rows,)) for each in seen)
    return False
