"""An exported graph repeats, for each item, work that is equal for a whole request.

A ranking model scores many items for one user, and is given the user's features once for each item.
The graph does not say which inputs those are: name them with `--per-request GLOB`, which also
matches the features that a model parses out of `tf.Example`s.

Take those inputs as one row, and repeat their result only where it meets the items'. If that is a
concatenation before a matrix product, split the product too: their columns' part of it is the same
in each row. No runtime does either itself. Work on one row is not reported, whether the
input has only one or the model takes it out.

## Levels

- **Warning:** a lookup, a convolution or a matrix product is repeated, or a twentieth of all
  arithmetic.
- **Note:** only cheaper work is.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum

from tensortune.core.graphs import reachable
from tensortune.core.quantities import counted, percent
from tensortune.core.results.check import Level
from tensortune.graph.analyses.structure import Structure, is_compute
from tensortune.graph.ir import PRODUCTS, Effect, Model, Node, Role, Tensor
from tensortune.graph.rules.rule import Found, Rule, Subject

MIN_ARITHMETIC = 0.05


class Varies(IntEnum):
    """What a tensor follows from. A node's results take the last of its inputs'."""

    NEVER = 0
    BY_OWN_SIZE = 1
    BY_ITEM_COUNT = 2
    BY_REQUEST = 3
    BY_ITEM = 4


class _Sizes:
    """Shapes by name, as they may come from another reading of the model."""

    def __init__(self, model: Model) -> None:
        nodes = model.graph.nodes
        self._tensors = {t.name: t for node in nodes for t in (*node.inputs, *node.outputs)}
        firsts = [port.tensor.shape[0] or 1 for port in model.inputs if port.tensor.shape]
        self._items = max(firsts, default=1)

    def has_rows(self, tensor: Tensor) -> bool | None:
        """Whether it has room for a row for each item. None if that is unknown."""
        shape = self._tensors.get(tensor.name, tensor).shape
        if shape is None or None in shape:
            return None
        return self._items in (1, *shape) or any(n and n % self._items == 0 for n in shape[:1])

    def grows(self, node: Node) -> bool:
        ends = (self._tensors.get(t[0].name, t[0]) for t in (node.inputs, node.outputs))
        before, after = (tensor.elements for tensor in ends)
        return bool(before and after and after > before)


def find(subject: Subject) -> Iterator[Found]:
    structure, costs = subject.structure, subject.costs
    if not subject.per_request:
        return
    sizes = _Sizes(subject.resized() if subject.resized else structure.model)
    varies, spreaders = _propagate(structure, subject.per_request, sizes)
    rows = _with_a_row_per_item(structure.model, subject.per_request)
    readers = [node for tensor in rows for node in structure.readers[tensor]]
    edges = structure.top
    once = reachable(spreaders, edges.predecessors)
    starts = [node for node in (*readers, *spreaders) if node in edges.successors]
    per_item = reachable(starts, edges.successors) - once
    narrow = _of_one_row(edges.order, varies, sizes)
    repeated = [
        node
        for node in edges.order
        if node in per_item and node in structure.live and is_compute(node)
        if any(varies[t] is Varies.BY_REQUEST and t not in narrow for t in node.outputs)
    ]
    repeated = [inner for node in repeated for inner in structure.within(node) if is_compute(inner)]
    parts = dict(_shared_products(structure, varies))
    if not repeated and not parts:
        return

    weights = {**dict.fromkeys(repeated, 1.0), **parts}
    share = sum(costs.time[node] * part for node, part in weights.items())
    arithmetic = sum((costs.arithmetic[node] or 0) * part for node, part in weights.items())
    arithmetic /= sum(filter(None, costs.arithmetic.values())) or 1
    lookups = sum(map(structure.looks_up_embeddings, repeated))
    with_lookups = f" with {counted(lookups, 'lookup')}" if lookups else ""
    what = [counted(len(repeated), "node") + with_lookups] if repeated else []
    if largest := max(parts, key=costs.time.__getitem__, default=None):
        what.append(f"{percent(parts[largest])} of `{'/'.join(largest.name.split('/')[-2:])}`")
    runtime = structure.model.runtime.name
    message = (
        f"Work on {counted(len(subject.per_request), 'per-request input')} is repeated for each "
        f"item: {', and '.join(what)}. That is {percent(share)} of the {costs.basis} time and "
        f"{percent(arithmetic)} of the arithmetic. {runtime} does not spare it."
    )
    is_heavy = lookups or any(node.role in PRODUCTS for node in repeated)
    level = Level.WARNING if is_heavy or arithmetic >= MIN_ARITHMETIC else Level.NOTE
    yield Found(level, message, list(weights), share=share)


def _tensors(model: Model) -> dict[str, tuple[Tensor, ...]]:
    return {**{port.name: (port.tensor,) for port in model.inputs}, **model.features}


def _with_a_row_per_item(model: Model, names: Sequence[str]) -> list[Tensor]:
    """Return the tensors of the named inputs that come with a row for each item.

    A first axis of fixed size counts if the items' inputs have it too.
    """
    firsts = {port.name: port.declared[0] for port in model.inputs if port.declared}
    batches = {size for name, size in firsts.items() if name not in names} - {1}
    scalars = {port.name for port in model.inputs if port.declared == ()}
    tensors = _tensors(model)
    return [
        tensor
        for name in names
        if name not in scalars
        and (not isinstance(firsts.get(name), int) or firsts[name] in batches)
        for tensor in tensors[name]
    ]


def _propagate(
    structure: Structure, names: Sequence[str], sizes: _Sizes
) -> tuple[dict[Tensor, Varies], list[Node]]:
    """Return what each tensor varies by, and the nodes that repeat a request's value for each item.

    tf.tile(user, [tf.shape(items)[0], 1])
    user.expand(len(items), -1)
    """
    tensors = _tensors(structure.model)
    varies = {tensor: Varies.BY_REQUEST for name in names for tensor in tensors[name]}
    spreaders = []

    def level_of(tensor: Tensor) -> Varies:
        return Varies.NEVER if structure.is_fixed(tensor) else Varies.BY_ITEM

    for node in structure.top.order:
        levels = {varies.setdefault(tensor, level_of(tensor)) for tensor in node.inputs}
        level = max(levels, default=Varies.NEVER)
        if node.role is Role.SHAPE:
            counts = {Varies.BY_REQUEST: Varies.BY_OWN_SIZE, Varies.BY_ITEM: Varies.BY_ITEM_COUNT}
            level = counts.get(level, level)
        elif level is Varies.BY_REQUEST and Varies.BY_ITEM_COUNT in levels:
            if node.role is Role.MOVE or (
                not is_compute(node) and node.outputs and sizes.grows(node)
            ):
                spreaders.append(node)
            elif is_compute(node):
                level = Varies.BY_ITEM
        is_same = structure.is_repeatable(node) or node.effect is Effect.ACTS
        for tensor in node.outputs:
            varies.setdefault(tensor, level if is_same and node.inputs else level_of(tensor))
    return varies, spreaders


def _of_one_row(order: list[Node], varies: dict[Tensor, Varies], sizes: _Sizes) -> set[Tensor]:
    """Return the results of work on a single row, such as `tower(user[:1])`.

    A result of unknown size has one row if all that it takes of the request has.
    """
    narrow: set[Tensor] = set()
    for node in order:
        taken = [tensor for tensor in node.inputs if varies[tensor] is Varies.BY_REQUEST]
        for tensor in node.outputs:
            has_rows = sizes.has_rows(tensor)
            if taken and (narrow.issuperset(taken) if has_rows is None else not has_rows):
                narrow.add(tensor)
    return narrow


def _shared_products(
    structure: Structure, varies: dict[Tensor, Varies]
) -> Iterator[tuple[Node, float]]:
    """Yield each product of weights and a concatenation, with the request's part of its columns."""
    shared = {t: _width(t) for t, level in varies.items() if level is Varies.BY_REQUEST}
    for node in structure.top.order:
        if node.role in (Role.ALIAS, Role.CONCAT):
            parts = _parts(node, structure)
            width, columns = sum(map(_width, parts)), sum(shared.get(t, 0) for t in parts)
            shared |= {t: columns for t in node.outputs if t not in shared and _width(t) == width}
        elif node.role is Role.MATMUL and node in structure.live:
            varying = [tensor for tensor in node.inputs if varies[tensor] is not Varies.NEVER]
            if [varies[t] for t in varying] == [Varies.BY_ITEM] and shared.get(varying[0]):
                yield node, shared[varying[0]] / _width(varying[0])


def _parts(node: Node, structure: Structure) -> tuple[Tensor, ...]:
    """Return the tensors that a node joins or hands on.

    TorchScript packs them into a list first.
    """
    packer = structure.top.producer.get(node.inputs[0]) if node.inputs else None
    if node.role is Role.CONCAT and packer and not _width(node.inputs[0]):
        return packer.inputs
    return node.inputs if node.role is Role.CONCAT else node.inputs[:1]


def _width(tensor: Tensor) -> int:
    return (tensor.shape[-1] or 0) if tensor.shape else 0


RULE = Rule("TT606", "per-request-work", __doc__, find)
