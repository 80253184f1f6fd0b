"""Proofs that nothing notices whether some tensors have an autograd graph."""

import ast
from collections.abc import Iterable, Iterator

from tensortune.checker.proofs.events import PURE, Effect, Event
from tensortune.checker.proofs.execution import (
    Execution,
    UnprovenError,
    require,
    require_no_escape,
    require_none,
)
from tensortune.checker.proofs.libraries.containers import KEEP
from tensortune.checker.proofs.libraries.torch import CUT, WITHOUT_GRAPH
from tensortune.checker.proofs.values import Kind, Object, bases_of, closure, is_kind, objects

KEEPERS = (ast.Call, ast.BinOp, ast.AugAssign, ast.Assign)
COMPUTES = (Effect.COMPUTE, Effect.IMPURE)
NO_GRADIENTS = "no gradients are taken through it, and it is not printed with its `grad_fn`"


def _with_graph(events: Iterable[Event]) -> Iterator[Object]:
    """Yield the results of these events that inherit an autograd graph."""
    for event in events:
        if event.effect in COMPUTES and event.word not in WITHOUT_GRAPH:
            yield from (each for each in objects(event.result) if each.kind is Kind.TORCH)


def _require_unnoticed(run: Execution, tensors: Iterable[Object]) -> None:
    """Require that nothing depends on the graph of these tensors, or of their results.

    Only their values are used. A change in place also passes the graph to each alias.
    """

    def following(tensor: Object) -> Iterator[Object]:
        run.require_kept_in([tensor], (*COMPUTES, Effect.WRITE), NO_GRADIENTS)
        yield from _with_graph(run.uses(tensor))
        _require_uncaught(run.uses(tensor))  # PyTorch refuses some ops only if there is a graph.
        if tensor.is_mutated:
            yield from closure([tensor], _sharing_graph)

    closure(tensors, following)


def _require_uncaught(events: Iterable[Event]) -> None:
    require_none((event for event in events if event.may_be_caught), "no error is caught")


def _sharing_graph(tensor: Object) -> Iterator[Object]:
    """Yield the other names of a tensor that is changed in place.

    With a graph, PyTorch refuses that for some views, so it may have none but detached ones.
    """
    for other in tensor.aliases:
        views = [view for view, base in ((other, tensor), (tensor, other)) if base in view.viewed]
        if other.kind is Kind.TORCH and any(CUT not in view.traits for view in views):
            for view in views:
                require(KEEP in view.traits, "no view of it is changed in place", view.node)
            yield other


def prove_detaching(run: Execution, part: ast.expr, user: ast.AST) -> None:
    """Prove that `part` may be detached from its graph.

    `user` adds the part to a total, stores it, appends it, or is its comprehension.

        loss = criterion(model(x), y)
        total += loss
    """
    run.require_closed()
    for site in run.visits(user):
        losses = [visit.value for visit in run.visits(part, site)]
        require(all(is_kind(loss, Kind.TORCH) for loss in losses), "the loss is always a tensor")
        if isinstance(user, ast.Call):
            if not isinstance(user.func, ast.Attribute):
                raise UnprovenError(at=user)
            require(is_kind(run.visits(user.func.value, site)[0].value, Kind.LIST), at=user.func)
        require(not run.own_events(user, site, Effect.SHOW, Effect.INSPECT), NO_GRADIENTS, user)
        events = run.own_events(user, site, Effect.COMPUTE)
        # Unknown code may replace its data or its shape, which a detached copy would miss.
        require_no_escape(bases_of(objects(*losses)), NO_GRADIENTS)
        if isinstance(user, ast.ListComp | ast.DictComp | ast.GeneratorExp):
            _require_unnoticed(run, objects(*losses))
        else:
            parts = set(objects(*losses))
            kept = list(_with_graph(e for e in events if not parts.isdisjoint(e.operands)))
            require(kept and isinstance(user, KEEPERS), at=user)
            _require_unnoticed(run, kept)


def prove_no_gradients(run: Execution, statement: ast.stmt) -> None:
    """Prove that a statement may run under `torch.no_grad()`.

    PyTorch refuses a view that was made without gradients, once its memory has changed.

        output = model(x)
        correct += (output.argmax(1) == y).sum().item()
    """
    run.require_closed()
    claim = "the output is not changed in place"
    visits = run.visits(statement)
    own = {event.time for visit in visits for event in run.events(visit.times)}
    for site in visits:
        run.require_effects(site.times, (*PURE, Effect.IMPURE))
        _require_uncaught(run.events(site.times, *COMPUTES))
        results = list(_with_graph(run.events(site.times, *COMPUTES)))
        _require_unnoticed(run, results)
        for write in run.events(site.times, Effect.WRITE):
            for changed in (each for each in write.operands if each.kind is Kind.TORCH):
                is_own = changed in results and _is_activated_in_place(run, changed)
                require(is_own, claim, write.node)
        for result in results:
            is_used = any(event.time not in own for event in run.uses(result))
            for memory in run.memory_of(result):
                require(not (is_used and memory.escape), claim, memory.escape)
                writes = (event for event in run.uses(memory) if event.effect is Effect.WRITE)
                require_none((write for write in writes if write.time not in own), claim)


def _is_activated_in_place(run: Execution, tensor: Object) -> bool:
    """Whether a tensor is no view, and goes only to one layer, such as `ReLU(inplace=True)`."""
    uses = run.uses(tensor)
    are_layers = all(e.effect is Effect.WRITE or e.name.startswith("<torch module>") for e in uses)
    return are_layers and not tensor.viewed and len({event.node for event in uses}) == 1
