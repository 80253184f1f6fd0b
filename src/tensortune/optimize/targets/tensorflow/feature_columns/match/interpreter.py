"""Interpret a graph abstractly: give each tensor its meaning, by the first pattern that matches."""

from typing import Any

from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tensorflow.feature_columns.match import (
    column_rules,
    sizes,
    sparse_rules,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import Size, Term, Whole
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    control_inputs,
    data_inputs,
    definition,
    output_types,
)

RULES = (
    sizes.fold,
    sparse_rules.match_source,
    sparse_rules.match_bucketized,
    sparse_rules.match_rearrangement,
    sparse_rules.match_elementwise,
    column_rules.match_combiner,
    column_rules.match_embedding,
    column_rules.match_indicator,
    column_rules.match_final_reshape,
)
"""Each gives a term's exact meaning, or None."""
SYNONYMS = {"Add": "AddV2", "Select": "SelectV2", "Gather": "GatherV2"}
"""They differ in broadcasting and axes, which no rule relies on."""
WITHOUT_BEARING = ("validate_indices", "sparse_gradient")
NESTING = {"Switch": 1, "_SwitchN": 1, "Merge": -1, "Enter": 2, "Exit": -2}
"""Adds up to more than 0 within a branch or a loop of TensorFlow 1."""
LOOKUP_ENDS = (*column_rules.COMBINERS, "SegmentSum", "SparseToDense", "ScatterNd")


def interpret(frozen: FrozenGraph) -> dict[str, Any]:
    """Return each tensor's meaning, as `terms` defines it."""
    meanings: dict[str, Any] = {}
    fed = set(map(node_name, frozen.inputs.values()))
    after_columns: set[str] = set()
    depths: dict[str, int] = {}
    shape_tensors = {
        data_inputs(node)[0]: f"{node.name}:0"
        for node in frozen.graph.node
        if node.op == "Shape" and len(node.input) == 1 and output_types(node)[0].name == "int64"
    }
    for node in frozen.graph.node:
        before = list(map(node_name, node.input))
        for reached in fed, after_columns:
            if not reached.isdisjoint(before):
                reached.add(node.name)
        depth = max((depths.get(each, 0) for each in before), default=0)
        depths[node.name] = depth + NESTING.get(node.op, 0)
        if node.op in LOOKUP_ENDS:  # Or one that stays would end as a numeric column.
            after_columns.add(node.name)
        is_source = node.name in fed and node.name not in after_columns and not depths[node.name]
        for term in _terms(node, meanings, is_source):
            term.table = frozen.weights.get(node.name, frozen.tables.get(node.name))
            meaning = meanings[term.tensor] = _meaning(term)
            if isinstance(meaning, Whole):
                after_columns.add(node.name)
            elif isinstance(meaning, Term):
                meaning.shape_tensor = shape_tensors.get(term.tensor, meaning.shape_tensor)
    return meanings


def _meaning(term: Term) -> Any:
    match term:
        case Term("Identity", [inner]) if not isinstance(inner, Term) or inner.shape is not None:
            return inner
        case Term("Bucketize" | "Cast", [Term(shape=tuple(shape)), *_]):
            term.shape = shape
        case Term("OneHot", [Term(shape=tuple(shape)), int(depth), _, _]):
            term.shape = (*shape, depth)
    return next((found for rule in RULES if (found := rule(term)) is not None), term)


def _terms(node: Any, meanings: dict[str, Any], is_source: bool) -> list[Term]:
    if not definition(node.op):
        return []
    inputs = [meanings.get(each) for each in data_inputs(node)]
    if node.op == "Gather":
        inputs.append(0)  # The axis, as `GatherV2` has it.
    inputs += filter(None, [_options(node)])
    kind = ("^" if control_inputs(node) else "") + SYNONYMS.get(node.op, node.op)
    terms = []
    for index, dtype in enumerate(output_types(node)):
        shape: Any = output_shape(node, index)
        if shape is not None:
            tensor = f"{node.name}:{index}"
            shape = tuple(Size(tensor, n) if size is None else size for n, size in enumerate(shape))
        output = f"{kind}:{index}" if index else kind
        terms.append(Term(output, inputs, node, index, dtype.name, shape, is_source))
    return terms


def _options(node: Any) -> dict[str, Any]:
    """Return the attributes that are not at their defaults, but for types and counts of inputs."""
    known = definition(node.op)
    ignored = (*WITHOUT_BEARING, *(each.number_attr for each in known.input_arg))
    return {
        each.name: _plain(node.attr[each.name], each.type)
        for each in known.attr
        if each.name in node.attr and each.name not in ignored and "type" not in each.type
        if not each.HasField("default_value") or node.attr[each.name] != each.default_value
    }


def _plain(value: Any, kind: str) -> Any:
    if kind == "list(float)":
        return tuple(value.list.f)
    return {"int": value.i, "bool": value.b}.get(kind, value)
