"""Infer from a graph its inputs' ranges, thresholds and uses, for drawing samples.

It is a forward dataflow analysis. It also notes the traits of outputs that the verifier needs.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.graph.ir import Node, Role, Tensor
from tensortune.optimize.inputs.clues import operators
from tensortune.optimize.inputs.clues.affine import ONE, ZERO, Affine
from tensortune.optimize.inputs.clues.types import Clues, OutputClues, Use

MAX_AFFINES, MAX_THRESHOLDS = 256, 256
FURTHEST_REACH = 1e4
"""A larger constant stands for infinity."""
PASSING = (Role.ALIAS, Role.MOVE, Role.PAD, Role.LOOKUP, Role.SOURCE)


@dataclass(frozen=True)
class Flow:
    """What reaches a tensor."""

    inputs: frozenset[str] = frozenset()
    """Those whose values do."""
    affines: tuple[Affine, ...] = ()
    shapes_vary: bool = False
    """With the inputs' values, as behind `NonZero`."""
    is_squashed: bool = False
    is_softmax: bool = False
    follows_attention: bool = False
    follows_sorting: bool = False


def clues_in(
    nodes: Iterable[Node],
    inputs: Mapping[str, Tensor],
    outputs: Mapping[str, Tensor],
    variables: Mapping[str, Array],
) -> Clues:
    """Return the clues that a graph gives.

    `nodes` are in topological order. `variables` has the values of small ones, by tensor.
    """
    walk = _Walk(inputs, variables)
    with np.errstate(all="ignore"):
        for node in nodes:
            walk.visit(node)
        for tensor in outputs.values():
            walk.note_regions(walk.flow(tensor).affines)
    for name, tensor in outputs.items():
        flow = walk.flow(tensor)
        walk.clues.outputs[name] = OutputClues(
            not flow.inputs, flow.is_squashed, flow.follows_attention, flow.follows_sorting
        )
    return walk.clues


class _Walk:
    """The analysis' state: what flows into each tensor, and the constants that were folded."""

    def __init__(self, inputs: Mapping[str, Tensor], variables: Mapping[str, Array]) -> None:
        self.clues = Clues()
        self._flows = {t: Flow(frozenset([name]), (Affine(name),)) for name, t in inputs.items()}
        self._variables = variables
        self._folded: dict[Tensor, Array] = {}
        self._noted: set[Affine] = set()

    def flow(self, tensor: Tensor) -> Flow:
        return self._flows.get(tensor) or Flow()

    def constant(self, tensor: Tensor) -> Array | None:
        values = self._variables.get(tensor.name) if tensor.values is None else tensor.values
        if values is None:
            return self._folded.get(tensor)
        flat = np.ravel(values)
        return flat.astype(float) if flat.size and flat.dtype.kind in "biuf" else None

    def visit(self, node: Node) -> None:
        name = operators.plain_name(node.op)
        flow = _joined(list(map(self.flow, node.inputs)))
        if node.role is Role.SHAPE or operators.SHAPES_ONLY.fullmatch(name):
            if not flow.shapes_vary:
                return
            flow = Flow(flow.inputs, shapes_vary=True)
        elif node.subgraphs:
            flow = self._visit_parts(node, flow)
        elif not flow.inputs:
            self._fold(node, name)
            return
        else:
            self._note_uses(node, name, flow)
            self._note_thresholds(node, name)
            flow = replace(_after(node, name, flow), affines=self._affines(node, name))
        for tensor in node.outputs:
            self._flows.setdefault(tensor, flow)  # A parsed feature is an input itself.

    def _visit_parts(self, node: Node, flow: Flow) -> Flow:
        for graph in node.subgraphs:
            self._flows |= dict.fromkeys(graph.inputs, flow)
            for inner in graph.nodes:
                self.visit(inner)
        return _joined([flow, *(self.flow(t) for graph in node.subgraphs for t in graph.outputs)])

    def _fold(self, node: Node, name: str) -> None:
        values = list(map(self.constant, node.inputs))
        if not values or values[0] is None:
            return
        if node.role is Role.ALIAS or name in ("cast", "tocopy", "transpose", "expand"):
            self._folded |= dict.fromkeys(node.outputs[:1], values[0])
        elif name in operators.FOLDED and node.role is not Role.REDUCTION:
            with suppress(TypeError, ValueError):  # One is unknown, or they do not broadcast.
                self._folded[node.outputs[0]] = operators.FOLDED[name](*values[:2])

    def _note_uses(self, node: Node, name: str, flow: Flow) -> None:
        def note(tensors: Sequence[Tensor], use: Use) -> None:
            for affine in (affine for each in tensors for affine in self.flow(each).affines):
                self.clues.inputs[affine.input].uses.add(use)

        is_self_test = name in operators.EQUALITIES and len(set(node.inputs)) == 1
        if name in operators.NAN_TESTS or is_self_test or name.startswith("treeensemble"):
            note(node.inputs[:1], Use.NAN_TEST)
        if operators.INDEXING.fullmatch(name):
            note(node.inputs if name == "onehot" else node.inputs[1:], Use.INDEX)
            self._note_table(node)
        for each in flow.inputs if name in operators.VOCABULARIES else ():
            self.clues.inputs[each].uses.add(Use.VOCABULARY)
            self.clues.inputs[each].words += node.texts
        for pattern, positions, use in operators.ARGUMENTS:
            if pattern.fullmatch(name):
                note([each for at, each in enumerate(node.inputs) if at in positions], use)
        if name in operators.ORDERINGS and any(map(self._counts_positions, node.inputs)):
            note(node.inputs, Use.LENGTHS)
        for each in flow.inputs if name in (*operators.ORDERINGS, *operators.STEPS) else ():
            self.clues.inputs[each].uses.add(Use.DECISION)
        gives_index = name in ("maximum", "minimum") and len(node.outputs) > 1
        for each in flow.inputs if operators.RANKINGS.fullmatch(name) or gives_index else ():
            self.clues.inputs[each].uses.add(Use.RANKING)

    def _note_table(self, node: Node) -> None:
        """Note how many rows of a table an input may index."""
        if node.role is not Role.LOOKUP or len(node.inputs) < 2:
            return
        table, ids = node.inputs[:2]
        if table.shape and (rows := table.shape[0]) and not self.flow(table).inputs:
            for affine in self.flow(ids).affines:
                if (affine.scale == 1).all() and (np.abs(affine.shift) < rows).all():
                    # Features that share a table each have the rows up to the next one's offset.
                    starts = np.unique([*affine.shift, rows])
                    ends = starts[np.searchsorted(starts, affine.shift, "right")] - affine.shift
                    self.clues.inputs[affine.input].tables.add(tuple(map(math.ceil, ends)))

    def _counts_positions(self, tensor: Tensor) -> bool:
        """Whether it may be `range(n)`, which a length is compared with to make a mask."""
        if self.flow(tensor).inputs or tensor.elements == 1:
            return False
        values = self.constant(tensor)
        return values is None or np.array_equal(values, np.arange(values.size))

    def _note_thresholds(self, node: Node, name: str) -> None:
        thresholds = list(self._thresholds(node, name))
        for flow in map(self.flow, node.inputs if thresholds else ()):
            for affine in flow.affines:
                edges = filter(None, map(affine.edge, thresholds))
                self.clues.inputs[affine.input].edges += edges
            sizes = np.abs(np.concatenate(thresholds))
            reach = float(sizes[sizes <= FURTHEST_REACH].max(initial=0))
            for clues in map(self.clues.inputs.__getitem__, () if flow.affines else flow.inputs):
                clues.reach = max(clues.reach, reach)

    def _thresholds(self, node: Node, name: str) -> Iterator[Array]:
        if "nodes_featureids" in node.numbers and "nodes_values" in node.numbers:
            yield from _tree_thresholds(node)
        if node.role is Role.REDUCTION:
            return
        known = [self.constant(t) for t in node.inputs if not self._counts_positions(t)]
        known += [np.ravel(each).astype(float) for each in node.numbers.values()]
        constants = [each for each in known if each is not None]
        if name in operators.STEPS or name in operators.ENCODERS:
            yield from (each[None] for values in constants for each in values[:MAX_THRESHOLDS])
        elif any(name in s for s in (operators.ORDERINGS, operators.EQUALITIES, operators.CLIPS)):
            yield from constants

    def _affines(self, node: Node, name: str) -> tuple[Affine, ...]:
        """Return what the node's outputs hold. Where an input's way ends, note its region."""
        taken = [self.flow(each).affines for each in node.inputs]
        every = tuple(dict.fromkeys(affine for each in taken for affine in each))[:MAX_AFFINES]
        if not every:
            return ()
        if node.role is Role.CONCAT:
            return tuple(_side_by_side(node, taken))[:MAX_AFFINES]
        if node.role is Role.REDUCTION and name in operators.KEEP_SCALE:
            self.note_regions(every)
            return tuple(replace(each, is_exact=False) for each in taken[0])
        if name in operators.KEEP_VALUES or name in operators.CLIPS:
            return every
        if node.role in PASSING:
            return taken[0]
        if scale_and_shift := self._scale_and_shift(node, name):
            return tuple(filter(None, (each.mapped(*scale_and_shift) for each in every)))
        self.note_regions(every)
        return ()

    def _scale_and_shift(self, node: Node, name: str) -> tuple[Array, Array] | None:
        """Return the scale and the shift that the node applies to its one varying input."""
        if name == "neg":
            return -ONE, ZERO
        if name == "scaler":
            scale, offset = (np.ravel(node.numbers.get(*e)) for e in (("scale", 1), ("offset", 0)))
            return scale, -offset * scale
        values = list(map(self.constant, node.inputs[:2]))
        if node.role is Role.BATCH_NORM:
            # Weights are optional, and only PyTorch's epsilon and momentum are scalars.
            stored = [self.constant(each) for each in node.inputs[1:] if each.shape != ()]
            mean, variance = ([None, None, *stored])[-2:]
            if mean is None or variance is None or mean.size != variance.size:
                return None
            return variance**-0.5, -mean * variance**-0.5
        if len(values) < 2 or (values[0] is None) == (values[1] is None):
            return None
        is_first = values[0] is None
        other = values[1] if is_first else values[0]
        assert other is not None
        if name in ("sub", "rsub"):
            return (ONE, -other) if is_first == (name == "sub") else (-ONE, other)
        lines = {"add": (ONE, other), "mul": (other, ZERO)}
        return (1 / other, ZERO) if name == "div" and is_first else lines.get(name)

    def note_regions(self, affines: Iterable[Affine]) -> None:
        for affine in affines:
            if affine not in self._noted and (region := affine.region()):
                self.clues.inputs[affine.input].regions.append(region)
            self._noted.add(affine)


def _joined(flows: Sequence[Flow]) -> Flow:
    sets = {id(flow.inputs): flow.inputs for flow in flows if flow.inputs}.values()
    return Flow(
        next(iter(sets)) if len(sets) == 1 else frozenset().union(*sets),
        shapes_vary=any(flow.shapes_vary for flow in flows),
        is_squashed=any(flow.is_squashed for flow in flows),
        is_softmax=any(flow.is_softmax for flow in flows),
        follows_attention=any(flow.follows_attention for flow in flows),
        follows_sorting=any(flow.follows_sorting for flow in flows),
    )


def _after(node: Node, name: str, flow: Flow) -> Flow:
    """Return what flows out of a node, but for its affine maps."""
    is_product = node.role in (Role.MATMUL, Role.CONVOLUTION)
    is_nonzero = node.op == "Where" and len(node.inputs) == 1
    attends = (is_product and flow.is_softmax) or bool(operators.ATTENTION.fullmatch(name))
    return Flow(
        flow.inputs,
        shapes_vary=flow.shapes_vary or name in operators.SELECTING or is_nonzero,
        is_squashed=bool(operators.SQUASHING.fullmatch(name))
        or (flow.is_squashed and not is_product),
        is_softmax=name.endswith("softmax") or (flow.is_softmax and not is_product),
        follows_attention=flow.follows_attention or attends,
        follows_sorting=flow.follows_sorting or bool(operators.SORTING.fullmatch(name)),
    )


def _side_by_side(node: Node, taken: Sequence[Sequence[Affine]]) -> Iterator[Affine]:
    """Yield the affine maps behind a concatenation.

    Features that are joined along the last axis each keep their own part of a later constant.
    """
    widths = [(each.shape or (0,))[-1] or 0 for each in node.inputs]
    total = (node.outputs[0].shape or (0,))[-1] if node.outputs else 0
    start = 0
    for width, affines in zip(widths, taken, strict=True):
        for affine in affines:
            first, last = affine.columns[:2] if affine.columns else (0, width)
            columns = (start + first, start + last, sum(widths))
            yield replace(affine, columns=columns) if total == sum(widths) else affine
        start += width


def _tree_thresholds(node: Node) -> Iterator[Array]:
    """Yield rows that have one of each feature's thresholds."""
    features, values = (np.array(node.numbers[n]) for n in ("nodes_featureids", "nodes_values"))
    width = (node.inputs[0].shape or (0,))[-1]
    if width and features.shape == values.shape:
        columns = [np.unique(values[features == feature]) for feature in range(width)]
        count = min(max(map(len, columns)), MAX_THRESHOLDS)
        spread = [
            c[np.arange(count) * len(c) // count] if len(c) else np.zeros(count) for c in columns
        ]
        yield from np.stack(spread, axis=1)
