"""Shape rules for parsing and for sparse tensors, whose sizes partly depend on the data."""

from tensortune.graph.formats.tf import roles
from tensortune.graph.formats.tf.shapes.arrays import resolved
from tensortune.graph.formats.tf.shapes.facts import Call, Fact, product, rule, vector

LIST = Fact((None,))


@rule("ParseExample ParseExampleV2")
def parse_example(call: Call) -> list[Fact]:
    batch = call.shape() if call.op == "ParseExampleV2" else call.inputs[0].shape or (None,)
    parts = Fact((None, len(batch) + 1)), LIST, vector((*batch, None))
    sparse = [part for part in parts for _ in call.attrs["sparse_types"]]
    dense = [Fact(None if each is None else batch + each) for each in call.attrs["dense_shapes"]]
    ragged = call.attrs.get("ragged_value_types", ())
    return sparse + dense + [LIST] * 2 * len(ragged)


@rule("Where")
def where(call: Call) -> Fact:
    return Fact((None, None if call.inputs[0].shape is None else len(call.shape())))


@rule("Unique UniqueWithCounts")
def unique(call: Call) -> list[Fact]:
    return [LIST, Fact(call.inputs[0].shape), LIST]


@rule("LookupTableFind LookupTableFindV2")
def find_in_table(call: Call) -> Fact:
    """Give the keys' shape, if a scalar default shows that each value is a scalar."""
    return Fact(None if call.shape(2) else call.shape(1))


@rule("SparseReshape")
def sparse_reshape(call: Call) -> list[Fact]:
    old = call.inputs[1].values
    new = resolved(call.values(2), None if old is None else product(old))
    return [Fact((call.shape()[0], len(new))), vector(new)]


@rule("SparseFillEmptyRows")
def fill_empty_rows(call: Call) -> list[Fact]:
    dense = call.sizes(2)
    return [Fact((None, len(dense))), LIST, Fact(dense[:1]), Fact(call.inputs[1].shape)]


@rule("SparseToDense")
def sparse_to_dense(call: Call) -> Fact:
    return Fact(call.sizes(1))


@rule("SparseCross SparseCrossV2 SparseCrossHashed")
def sparse_cross(call: Call) -> list[Fact]:
    sparse, dense = call.attrs["N"], call.attrs["dense_types"]
    rows = call.sizes(2 * sparse)[0] if sparse or not dense else call.shape()[0]
    return [Fact((None, 2)), LIST, vector((rows, None))]


@rule(f"{roles.SEGMENTS} {roles.SPARSE_SEGMENTS}")
def segments(call: Call) -> Fact:
    count = call.sizes(3)[0] if call.op.endswith("NumSegments") else None
    return Fact((count, *call.shape()[1:]))


@rule(roles.UNSORTED_SEGMENTS)
def unsorted_segments(call: Call) -> Fact:
    return Fact((*call.sizes(2), *call.shape()[len(call.shape(1)) :]))


@rule("DynamicPartition")
def partition(call: Call) -> list[Fact]:
    return [Fact((None, *call.shape()[len(call.shape(1)) :]))] * call.outputs


@rule("DynamicStitch ParallelDynamicStitch")
def stitch(call: Call) -> Fact:
    return Fact((None, *call.shape(len(call.inputs) // 2)[len(call.shape()) :]))
