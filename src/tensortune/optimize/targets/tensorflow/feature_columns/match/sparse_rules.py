"""Patterns for sparse tensors: where they start, how they become ids, and which slots go."""

from dataclasses import replace
from typing import Any

from tensortune.graph.formats.tf.roles import COMPARISONS, CONVERSIONS
from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Bounded,
    Bucketized,
    Crossed,
    Dense,
    Hashed,
    Sparse,
    Vocabulary,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import (
    INTEGERS,
    Indices,
    Layout,
    Segments,
    Size,
    Term,
    Values,
    WasEmpty,
    dense,
    fits_pattern,
    values,
)
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import Table, output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import PARSERS

ELEMENTWISE = frozenset(
    f"""{CONVERSIONS} {COMPARISONS} Identity Cast LookupTableFindV2 AddV2 Sub Mul FloorMod FloorDiv
    Minimum Maximum Abs LogicalNot SelectV2""".split()
)
"""The element-wise operators that ids and words pass through on their way to a lookup."""
FIRST_COLUMN = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}


def match_source(term: Term) -> Any:
    """Match a sparse tensor that is parsed, crossed, or made of a dense one.

        indices = tf.where(x != -1)
        values = tf.gather_nd(x, indices)

    Only these are sure to list their slots in order. A fed sparse tensor is not.
    """
    if term.node.op in PARSERS:
        return _parsed(term)
    if term.node.op == "SparseCross":
        return _crossed(term)
    match term:
        case Term(
            "Where", [Term("NotEqual", [Term(shape=(_, _) as sizes) as of, missing]) as mask]
        ):
            if isinstance(missing, int | float | bytes) and term.is_source:
                tensors = (term.tensor, of.shape_tensor) if of.shape_tensor else None
                return Indices(Layout("dense", mask, sizes, tensors))
        case Term("GatherNd", [of, Indices(Layout("dense", Term(_, [masked, missing])) as layout)]):
            if of is masked and layout.is_plain:
                is_usual = missing == (-1 if term.dtype in INTEGERS else 0)
                source = dense(of, (*INTEGERS, "float32"), missing) if is_usual else None
                return values(term, layout, source)
    return None


def _parsed(term: Term) -> Any:
    name, count = term.node.name, len(term.node.attr["sparse_types"].list.type)
    if term.index >= 3 * count:
        return None
    part, number = divmod(term.index, count)
    if output_shape(term.node, 2 * count + number) != (2,):
        return None
    indices, shape = f"{name}:{number}", f"{name}:{2 * count + number}"
    sizes = Size(shape, 0), Size(shape, 1)
    layout = Layout("parsed", f"{name}:{count + number}", sizes, (indices, shape))
    return (Indices(layout), values(term, layout), sizes)[part]


def _crossed(term: Term) -> Any:
    name, count = term.node.name, term.node.attr["N"].i
    sizes = Size(f"{name}:2", 0), Size(f"{name}:2", 1)
    layout = Layout("crossed", name, sizes, (f"{name}:0", f"{name}:2"))
    if term.index != 1:
        return sizes if term.index else Indices(layout)
    *inputs, options = term.inputs
    parts = [_part(*inputs[n : 3 * count : count]) for n in range(count)]
    parts += [dense(each, ("int64",)) for each in inputs[3 * count :]]
    is_known = parts and all(parts) and not term.kind.startswith("^")
    if is_known and options["hashed_output"] and options["num_buckets"] > 0:
        key = options["hash_key"] % 2**64
        return values(term, layout, Crossed(tuple(parts), options["num_buckets"], key))
    return values(term, layout)


def _part(indices: Any, ids: Any, sizes: Any) -> Any:
    match ids:
        case Values(layout, slots, dtype="int64") if not isinstance(slots, Crossed):
            if layout.is_plain and (indices, sizes) == (Indices(layout), layout.sizes):
                return slots
    return None


def match_bucketized(term: Term) -> Any:
    """Match the sparse tensor that `fc.bucketized_column` builds, with every slot present."""
    match term:
        case Term("AddV2", [Term("Reshape", [buckets, (-1,)]), offsets]):
            if ids := buckets_of(buckets):
                sizes = buckets.inputs[0].shape
                if fits_pattern(offsets, ["Mul", len(ids.boundaries) + 1, _places(*sizes)]):
                    ids = replace(ids, has_offsets=True)
                    return values(term, Layout("dense", None, sizes), ids)
        case Term("Cast", [Term("Transpose", [Term("Pack", [each_row, places]), (1, 0)])]):
            match places:
                case Term("Tile", [Term("Range", [0, int(width), 1]), (rows,)]):
                    grid = ["Tile", ["ExpandDims", ["Range", 0, rows, 1], 1], (1, width)]
                    if fits_pattern(each_row, ["Reshape", grid, (-1,)]) and term.dtype == "int64":
                        return Indices(Layout("dense", None, (rows, width)))
    return None


def buckets_of(meaning: Any) -> Bucketized | None:
    match meaning:
        case Term("Bucketize", [of, {"boundaries": boundaries}]):
            source = dense(of, ("float32",))
            if source and source.width and list(boundaries) == sorted(boundaries):
                return Bucketized(source, boundaries, has_offsets=False)
    return None


def _places(rows: int | Size, width: int) -> list[Any]:
    return ["Tile", ["Range", 0, width, 1], (rows,)]


def match_elementwise(term: Term) -> Values | None:
    """Match an operator that takes each slot's value to another."""
    if term.kind.removeprefix("^") not in ELEMENTWISE:
        return None
    layouts = [each.layout for each in term.inputs if isinstance(each, Values)]
    if not layouts or not all(_fits(each, layouts[0]) for each in term.inputs):
        return None
    is_plain_integer = layouts[0].is_plain and term.dtype == "int64"
    return values(term, layouts[0], _step(term) if is_plain_integer else None)


def _fits(meaning: Any, layout: Layout) -> bool:
    match meaning:
        case Term("Fill", [sizes, _]):
            return bool(sizes == (Size(layout),))
        case Term(table=Table(_, found)):
            return found.ndim == 1
        case Term(shape=shape):
            return shape in ((), (Size(layout),))
    return isinstance(meaning, int | float | bytes | dict)


def _step(term: Term) -> Any:
    """Match the step from a value to an id: a cast, a hash, a vocabulary or a bound.

    fc.categorical_column_with_hash_bucket("user", 1000, tf.int64)
    fc.categorical_column_with_identity("item", 50, default_value=0)
    """
    match term:
        case Term("Cast", [Values(_, slots, dtype="int32")]):
            return slots
        case Term("StringToHashBucketFast", [Term("AsString", [ids]), {"num_buckets": buckets}]):
            return (of := _raw(ids)) and Hashed(of, buckets)
        case Term("LookupTableFindV2", [Term(table=Table(keys, found)), ids, int(default)]):
            if of := _raw(ids):
                order = keys.argsort()
                rising, numbers = tuple(keys[order].tolist()), tuple(found[order].tolist())
                return Vocabulary(of, rising, numbers, default, 0)
        case Term("SelectV2", [is_outside, Term("Fill", [_, int(default)]), ids]):
            match is_outside:
                case Term("LogicalOr", [below, Term("GreaterEqual", [same, int(buckets)])]):
                    if same is ids and fits_pattern(below, ["Less", ids, 0]):
                        return (of := _raw(ids)) and Bounded(of, buckets, default)
        case Term(
            "SelectV2", [is_key, Values(_, Vocabulary(extra_buckets=0) as known) as ids, other]
        ):
            match other:
                case Term(
                    "AddV2", [Values(_, Hashed(of, buckets)), Term("LookupTableSizeV2", [table])]
                ):
                    tells_keys = fits_pattern(is_key, ["NotEqual", ids, known.default])
                    is_same = of == known.of and table is ids.inputs[0]
                    if tells_keys and is_same and known.default not in known.ids:
                        return replace(known, extra_buckets=buckets)
    return None


def _raw(meaning: Any) -> Dense | Sparse | None:
    match meaning:
        case Values(_, Dense() | Sparse() as source) if source.dtype in INTEGERS:
            return source
    return None


def match_rearrangement(term: Term) -> Any:
    """Match an idle reshaping, the dropping of slots, the filling of rows, or segment ids."""
    match term:
        case Term("SparseReshape" | "SparseReshape:1", [Indices(layout) as indices, sizes, wanted]):
            if sizes == layout.sizes and wanted in (sizes, (sizes[0], -1)):
                return sizes if term.index else indices
        case Term("GatherV2", [of, Term("Reshape", [Term("Where", [test]), (-1,)]), 0]):
            return _retained(term, of, test)
        case Term(kind, [Indices(layout), Values(same, slots) as filling, sizes, default]):
            is_usual = default == int(filling.dtype not in INTEGERS)
            if (same, sizes) == (layout, layout.sizes) and is_usual and not layout.is_filled:
                filled = replace(layout, is_filled=True)
                return {
                    "SparseFillEmptyRows": Indices(filled),
                    "SparseFillEmptyRows:1": values(term, filled, slots),
                    "SparseFillEmptyRows:2": WasEmpty(filled),
                }.get(kind)
        case Term("StridedSlice", [Indices(layout), (0, 0), (0, 1), (1, 1), masks]):
            return Segments(layout) if masks == FIRST_COLUMN else None
        case Term("Cast", [Segments() as segments]) if term.dtype in INTEGERS:
            return segments
    return None


def _retained(term: Term, of: Any, test: Any) -> Any:
    """Match `tf.sparse.retain(x, ids >= 0)`, or the same with `weights > 0`."""
    match test:
        case Term("LogicalAnd", [inner, Term("Fill", [(Size(Layout(is_plain=True)),), True])]):
            test = inner  # It only checks that there are as many weights as ids.
    match test:
        case Term("GreaterEqual" | "Greater" as kind, [Values(layout, slots), 0]) if slots:
            if layout.is_filled or len(layout.tests) > 1:
                return None
            kept = replace(layout, tests=(*layout.tests, (kind, slots)))
            if of == Indices(layout):
                return Indices(kept)
            if isinstance(of, Values) and (of.layout == layout or weighs(of, layout)):
                return values(term, kept, of.slots)
    return None


def weighs(weights: Values, layout: Layout) -> bool:
    """Whether these values can be the weights of a layout's slots."""
    return weights.dtype == "float32" and layout.pairs_with(weights.layout)
