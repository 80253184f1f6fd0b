"""Escape analysis for tensors that hold an autograd graph: who keeps or differentiates them."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.forward_passes import runs_network
from tensortune.checker.frameworks.torch.grad_mode import may_pause_recording
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Iteration
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.classes import may_be_same_object
from tensortune.checker.semantic.containers import mutations, passes_on
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import (
    binding_frame,
    importers,
    is_library,
    library_calls,
    library_names,
)
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Instance,
    Module,
    allocations,
    constants,
)
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.query.limits import MAX_TENSORS
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.uses import aliases_and_containers, uses
from tensortune.core.graphs import breadth_first

ARITHMETIC = ("+", "-", "*", "/", "**", "@")
COLLECTORS = ("append", "extend", "insert")


class Held(NamedTuple):
    """A term whose value holds the autograd graph of the tensor that is followed."""

    value: Value
    is_loss: bool
    is_sure: bool = True
    """False once it went through code that may have detached it."""


class Kept(NamedTuple):
    """A sum, `cat`, `append`, item store or comprehension that takes a tensor with its graph."""

    term: Value
    held: Held

    @property
    def site(self) -> Value:
        """The term that each iteration runs."""
        return self.held.value if self.term.tag == Tag.COMPREHENSION else self.term

    def seen_at(self, site: Value) -> "Kept":
        """Return the same, in the frame that some loop reaches its site in."""
        held = self.held._replace(value=site.frame.value(self.held.value.index))
        return Kept(site.frame.value(self.term.index), held)

    @property
    def container(self) -> Value | None:
        """What it is put into, unless that makes a new object."""
        if self.term.tag == Tag.STORE_ITEM:
            return self.term.base
        return self.term.receiver if self.term.method in COLLECTORS else None


class Escapes:
    """Where a tensor, and all that is computed from it, goes."""

    def __init__(self, start: Held) -> None:
        self.kept: list[Kept] = []
        self.backward: list[Value] = []
        """The calls that may take gradients through it."""
        self.lost: list[Value] = []
        """The terms that hand it to code which cannot be followed."""
        self.returns: list[Value] = []
        self.reached: set[Value] = set()
        self._taken: set[Held] = set()
        self._start = start.value
        self._is_whole = _is_container(start.value)
        for _ in MAX_TENSORS.checked(breadth_first([start], self._computed_from)):
            pass

    def _computed_from(self, held: Held) -> Iterator[Held]:
        for value in _holders(held.value):
            if (step := Held(value, held.is_loss, held.is_sure)) not in self._taken:
                self._taken.add(step)
                self.reached.add(value.merged)
                yield from self._steps(step)

    @property
    def escapes(self) -> bool:
        """Whether it reaches code which cannot be followed."""
        return bool(self.lost) or any(map(_returns_out_of_sight, self.returns))

    def is_lost_in(self, iteration: Iteration) -> bool:
        """Whether an iteration hands it to code which cannot be followed."""
        return any(term.tag != Tag.STORE_ITEM and iteration.runs(term) for term in self.lost)

    def _steps(self, held: Held) -> Iterator[Held]:
        value = held.value
        if any(read.tag == Tag.ATTR and read.identifier == "detach_" for read in value.readers):
            held = held._replace(is_sure=False)
        for name in value.body.names_of.get(value.index, ()):
            yield from (Held(read, held.is_loss, False) for read in _outer_reads(value.body, name))
        for reader in value.readers:
            if not passes_on(reader, value):
                yield from self._onward(held, reader)

    def _keep(self, term: Value, held: Held) -> None:
        if held.is_sure and Kept(term, held) not in self.kept:
            self.kept.append(Kept(term, held))

    def _computed(self, result: Value, held: Held, is_loss: bool = False) -> Held:
        is_sure = held.is_sure and not may_pause_recording(self._start, result)
        return Held(result, held.is_loss or is_loss, is_sure)

    def _onward(self, held: Held, reader: Value) -> Iterator[Held]:
        """Record what one use does with a tensor, and yield the terms that then hold its graph."""
        value, tag = held.value, reader.tag
        is_subject = reader.inputs[0] == value.index
        if reader.is_op(*ARITHMETIC):
            yield (result := self._computed(reader, held))
            if reader.span and result.is_sure:
                self._keep(reader, held)
        elif tag == Tag.ATTR:
            yield from self._of_attribute(held, reader)
        elif tag == Tag.CALL and not is_subject:
            yield from self._of_call(held, reader)
        elif tag in (Tag.ITEM, Tag.UNPACK, Tag.ELEMENT) and is_subject:
            if not _is_container(value):
                yield from _of_part(held, reader)
            elif self._is_whole:
                yield Held(reader, held.is_loss, False)
        elif tag == Tag.COMPREHENSION:
            self._keep(reader, held)
        elif tag == Tag.STORE_ITEM and reader.stored is value:
            self._keep(reader, held)
            yield from self._put_into(held, reader.base, reader)
        elif tag in (Tag.STORE_ATTR, Tag.STORE_NAME) and reader.stored is value:
            yield from self._of_store(held, reader)
        elif tag == Tag.RETURN:
            self.returns.append(reader)
        elif tag == Tag.YIELD:
            self.lost.append(reader)
        elif reader.is_op("star") or tag == Tag.OPAQUE:
            yield Held(reader, held.is_loss, False)

    def _put_into(self, held: Held, container: Value, term: Value) -> Iterator[Held]:
        """Yield the makers of a container, unless it is a literal, whose items `uses` follows."""
        makers = definitions(container) if not _is_container(container) else []
        if any(maker.tag != Tag.CALL for maker in makers):
            self.lost.append(term)
        yield from (Held(maker, held.is_loss, False) for maker in makers)

    def _of_store(self, held: Held, store: Value) -> Iterator[Held]:
        for body in store.body.file.group.mentioning(store.identifier):
            for read in body.frame.named(store.identifier, Tag.ATTR, Tag.FREE):
                if _may_read(read, store):
                    yield Held(read, held.is_loss, False)

    def _of_attribute(self, held: Held, read: Value) -> Iterator[Held]:
        name, calls = read.identifier, read.calls
        if name == "backward":
            self.backward += calls
        elif name in torch_api.ASK_GRAPH:
            self.lost.append(read)
        elif name not in torch_api.CUT_GRAPH and name not in COLLECTORS:
            for result in calls or [read]:
                is_kept = name in torch_api.KEEP_GRAPH and not _casts_to_integers(result)
                sure = held._replace(is_sure=held.is_sure and is_kept)
                yield self._computed(result, sure, name in (*torch_api.REDUCTIONS, "loss"))

    def _of_call(self, held: Held, call: Value) -> Iterator[Held]:
        name, full = call.callee.name or "", "".join(library_names(call.callee)[:1])
        if name in torch_api.GRADIENT_TAKERS:
            self.backward.append(call)
        elif full.startswith(torch_api.GRAPHLESS_LIBRARIES) or name in torch_api.TAKE_LAYOUT:
            return
        elif call.method in COLLECTORS:
            self._keep(call, held)
            yield from self._put_into(held, call.receiver, call)
            lists = allocations(call.receiver, (Kind.LIST,)) if name != "append" else []
            yield from (Held(site, held.is_loss, False) for _, site, _ in lists if site)
        elif runs_network(call):  # Its result holds its input's graph, whatever happens inside.
            yield self._computed(call, Held(call, False, held.is_sure and not detaches(call)))
        elif frames := callee_frames(call, for_result=True):
            if any(frame.entry is None for frame in frames):
                self.lost.append(call)
            if _computes_loss(call):
                yield Held(call, is_loss=True, is_sure=False)
        elif _computes_loss(call) and call.readers:
            yield self._computed(call, held, True)
        elif full.startswith(("builtins.", "functools.")):
            if name in torch_api.PYTHON_FOLDS:
                yield self._computed(call, held, name == "sum")
        elif full.startswith("torch.") or (name in torch_api.KEEP_GRAPH and call.readers):
            yield from self._of_operation(held, call, name)
        elif name not in torch_api.ONLY_SHOW:
            self.lost.append(call)
            yield Held(call, held.is_loss, False)

    def _of_operation(self, held: Held, call: Value, name: str) -> Iterator[Held]:
        if name not in torch_api.CUT_GRAPH:
            sure = held._replace(is_sure=held.is_sure and name in torch_api.KEEP_GRAPH)
            yield (result := self._computed(call, sure, name in torch_api.REDUCTIONS))
            if result.is_sure and name in torch_api.JOINERS:
                self._keep(call, held)


@memoized
def _holders(tensor: Value) -> list[Value]:
    """Return a tensor's aliases and containers, without entering networks.

    A network's result holds its input's graph, whatever happens inside.
    """
    return aliases_and_containers(tensor, lambda term: term.tag == Tag.CALL and runs_network(term))


def _may_read(read: Value, store: Value) -> bool:
    """Whether a read of the same name is not shown to be of another object or variable."""
    if read.tag == Tag.FREE:
        scope = binding_frame(read.frame, read.identifier).body
        if store.tag == Tag.STORE_NAME:
            stored_in = binding_frame(store.frame, store.identifier).body
            return scope is stored_in or scope.parent is None
        return Module(scope.file.stem) in store.base.points_to
    if is_library(read):
        return is_library(store.base)
    return store.tag == Tag.STORE_NAME or may_be_same_object(store.base, read.base)


def _returns_out_of_sight(result: Value) -> bool:
    """Whether a `return` may go to unseen callers, as of a function that is handed to `jacrev`."""
    if result.frame.entry:
        return False
    function = result.body
    return not function.callers or any(not use.is_call for use in uses(function.definition))


@memoized
def escapes_of(start: Value, is_loss: bool) -> Escapes:
    """Follow a tensor's graph through the program. `is_loss` says that it is known to be a loss."""
    is_output = not is_loss and start.tag == Tag.CALL and runs_network(start)
    is_loss |= is_output and any(map(_computes_loss, _written(start)))
    return Escapes(Held(start, is_loss, not (is_output and detaches(start))))


def detaches(call: Value) -> bool:
    """Whether a network's own code takes the graph off its result."""
    return any(map(_cuts_graph, _written(call)))


def _written(result: Value) -> list[Value]:
    """Return the calls in the project's code that give the result of another."""
    return [term for term in definitions(result) if term is not result and term.tag == Tag.CALL]


def _cuts_graph(call: Value) -> bool:
    """Whether a chain of methods ends the graph, as `x.detach().mean()` does."""
    while call.method in torch_api.KEEP_GRAPH:
        call = call.receiver
    return (call.callee if call.tag == Tag.CALL else call).name in torch_api.CUT_GRAPH


def _outer_reads(owner: Body, name: str) -> list[Value]:
    """Return a variable's reads in other bodies, which flow finds only if its type is known."""
    reads = [r for body in owner.file.mentioning(name) for r in body.frame.named(name, Tag.FREE)]
    others = [] if owner.parent else importers(owner.file)
    bodies = [body for file in others for body in file.mentioning(name)]
    return [
        *(read for read in reads if binding_frame(read.frame, name).body is owner),
        *(read for body in bodies for read in body.frame.named(name, Tag.IMPORT, Tag.ATTR)),
    ]


def _is_container(value: Value) -> bool:
    """Whether it is a container literal or a comprehension, whose items `uses` tells apart."""
    sites = [pointee.site for pointee in allocations(value, (Kind.LIST, Kind.TUPLE, Kind.DICT))]
    return any(site and site.tag in (Tag.CONTAINER, Tag.COMPREHENSION) for site in sites)


def _casts_to_integers(call: Value) -> bool:
    given = call.argument_values if call.tag == Tag.CALL else []
    return any(argument.name in torch_api.INTEGER_DTYPES for argument in given)


def _of_part(held: Held, part: Value) -> Iterator[Held]:
    """Yield one of several results, as in `output, hidden = model(x)`.

    The first is mostly the one with a graph, unless their code shows more.
    """
    whole = held.value
    key: object = part.position if part.tag == Tag.UNPACK else None
    if part.tag == Tag.ITEM and part.key.tag == Tag.CONST:
        key = part.key.literal
    if key == 1 and whole.tag == Tag.CALL and whole.callee.name in torch_api.WITH_INDICES:
        return
    written = _written(part)
    is_loss = key == "loss" or any(map(_computes_loss, written))
    holds_graph = (not key or key in torch_api.KEEP_GRAPH) and not any(map(_cuts_graph, written))
    yield Held(part, held.is_loss or is_loss, held.is_sure and (holds_graph or is_loss))


def _computes_loss(call: Value) -> bool:
    """Whether a callee is named as a loss, like `criterion` or an `nn.MSELoss()`."""
    callee = call.callee
    names = [callee.name or ""]
    for pointee in callee.points_to:
        if type(pointee) is Allocation:
            names.append(pointee.maker or "")
        elif type(pointee) is Instance:
            names.append(pointee.cls.name)
    return any(map(torch_api.is_loss_name, names))


def differentiated(body: Body) -> Iterator[Value]:
    """Yield the losses that `backward` is called on."""
    for read in body.frame.named("backward", Tag.ATTR) if body.may_spell("backward") else ():
        for call in read.readers:
            if call.method == "backward" and not callee_frames(call):
                takes_loss = call.receiver.name in torch_api.TAKE_THE_LOSS
                yield from _behind(call.arguments.get(0) if takes_loss else call.receiver)


def _behind(loss: Value | None) -> list[Value]:
    """Return a loss with what it is scaled or added up from.

    For example:

        scaler.scale((main + penalty) / steps).backward()
    """
    if loss is None:
        return []
    if loss.method == "scale" or loss.method in torch_api.REDUCTIONS:
        return [loss, *_behind(loss.argument(-1) if loss.method == "scale" else loss.receiver)]
    if loss.is_op("/") or (loss.is_op("*") and loss.right.tag == Tag.CONST):
        return [loss, *_behind(loss.left)]
    if loss.is_op("+"):
        return [loss, *(t for t in terms_of(loss) if t.tag == Tag.CALL and _computes_loss(t))]
    lists = allocations(loss.base, (Kind.LIST,)) if loss.tag == Tag.ITEM else []
    changes = [change for each in lists if each.site for change in mutations(each.site)]
    added = [change.argument(-1) for change in changes if change.method == "append"]
    return [each for each in added if not _cuts_graph(each)] or [loss]


def terms_of(value: Value) -> list[Value]:
    """Return what some arithmetic starts from."""
    found = breadth_first([value], lambda term: term.operands if term.is_op(*ARITHMETIC) else ())
    return [term for term in found if not term.is_op(*ARITHMETIC)]


@memoized
def trained_tensors(body: Body) -> list[Value]:
    """Return the calls that make a `Parameter`, or a tensor with `requires_grad=True`."""
    words = ("requires_grad", "Parameter", *body.file.ir.aliases.get("Parameter", ()))
    if not any(map(body.may_spell, words)):
        return []
    calls = [i for i, _ in body.call_names if "requires_grad" in body.code.terms[i][2]]
    asked = [call for call in map(body.frame.value, calls) if _is_set(call, "requires_grad")]
    plain = [call for call in library_calls(body, "torch.nn.Parameter") if len(call.inputs) == 2]
    return asked + plain


def retains_graph(backward: Value) -> bool:
    """Whether a call of `backward` keeps the graph's activations."""
    return _is_set(backward, "retain_graph", "create_graph")


def _is_set(call: Value, *keywords: str) -> bool:
    given = call.arguments.get(None, *keywords)
    return given is not None and constants(given) == [True]


def views(tensor: Value) -> list[Value]:
    """Return the terms that may share a tensor's storage."""
    found = aliases_and_containers(tensor)
    for value in found:
        for reader in value.readers:
            parts = []
            if reader.tag in (Tag.ITEM, Tag.UNPACK) and reader.base is value:
                parts = [reader]
            elif reader.tag == Tag.ATTR and reader.identifier in torch_api.VIEWS:
                parts = [c for c in reader.readers if c.method == reader.identifier] or [reader]
            found += [v for part in parts for v in aliases_and_containers(part) if v not in found]
    return found
