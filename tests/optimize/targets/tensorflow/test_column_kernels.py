"""The fused computation in both runtimes, against plain Python and TensorFlow's hashes."""

import bisect
import itertools
import re

import pytest

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Bounded,
    Bucketized,
    Crossed,
    Dense,
    Embedding,
    Hashed,
    Indicator,
    Numeric,
    OneHot,
    Sparse,
    Vocabulary,
    sources,
    tensors_of,
)

pytestmark = pytest.mark.framework
LIMITS = [-(2**63), -(2**63) + 1, 2**63 - 1]
ODD = [-1, -1, -2, 0, 1, 2, 3, 4, 2**31, 2**32 - 1, 2**32 + 1, -(2**32) - 1, 10**18, *LIMITS]


@pytest.fixture(scope="module")
def np():
    import numpy

    return numpy


@pytest.fixture(params=["tensorflow", "onnx"])
def compiled(request, np):
    """Turns a function from named values to a list of values into one on arrays."""
    import onnxruntime
    import tensorflow as tf
    from onnx import helper

    from tensortune.optimize.targets.tensorflow.feature_columns.emit.backends import (
        Onnx,
        TensorFlow,
    )
    from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Value

    def in_tensorflow(build, examples):
        with tf.Graph().as_default() as graph:
            values = {
                name: Value(
                    TensorFlow(),
                    tf.compat.v1.placeholder(each.dtype, [None] * each.ndim, name),
                    each.dtype.name,
                )
                for name, each in examples.items()
            }
            results = [each.tensor for each in build(values)]
        session = tf.compat.v1.Session(graph=graph)
        return lambda feeds: session.run(results, {f"{n}:0": a for n, a in feeds.items()})

    def in_onnx(build, examples):
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(each.dtype), [None] * each.ndim
            )
            for name, each in examples.items()
        ]
        runtime = Onnx(graph := helper.make_graph([], "test", inputs, []))
        results = build({n: Value(runtime, n, a.dtype.name) for n, a in examples.items()})
        graph.output.extend(helper.make_empty_tensor_value_info(each.tensor) for each in results)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
        session = onnxruntime.InferenceSession(model.SerializeToString())
        return lambda feeds: session.run(None, feeds)

    return in_tensorflow if request.param == "tensorflow" else in_onnx


def fingerprints(ids):
    import tensorflow as tf

    return tf.bitcast(tf.fingerprint(tf.as_string(tf.constant(ids, tf.int64))), tf.uint64).numpy()


def crossed(parts, buckets, key):
    import tensorflow as tf

    dense = [tf.constant(part, tf.int64, (len(part), 1)) for part in parts]
    return tf.sparse.cross_hashed(dense, buckets, key - 2**64 * (key >= 2**63)).values.numpy()


def any_ids(np, count, seed):
    random = np.random.default_rng(seed)
    return random.integers(-(2**63), 2**63, count) >> random.integers(0, 64, count)


def test_fingerprints_of_every_length_are_tensorflows(compiled, np):
    edges = [s * 10**n + step for n in range(19) for s in (1, -1) for step in (-1, 0, 1)]
    every = np.concatenate([any_ids(np, 300_000, 0), edges, LIMITS, np.arange(-11_000, 11_000)])
    assert {len(str(each)) for each in every} == set(range(1, 21))
    short = np.concatenate([np.arange(11_000), np.arange(10**7 - 1, 0, -37)])
    run = compiled(lambda values: [values["ids"].apply("Fingerprint")], {"ids": every})
    for ids in (every, short, *np.array(edges)[:, None]):
        np.testing.assert_array_equal(run({"ids": ids})[0].view("uint64"), fingerprints(ids))


def test_the_hash_of_a_cross_is_tensorflows(compiled, np):
    from tensortune.optimize.targets.tensorflow.feature_columns.emit.hashes import fingerprint_cat

    def build(values):
        first, second = values.values()
        return [fingerprint_cat(fingerprint_cat(first.constant(12345), first), second) % 10**18]

    feeds = {name: np.append(any_ids(np, 50_000, ord(name)), ODD) for name in "ab"}
    (hashes,) = compiled(build, feeds)(feeds)
    np.testing.assert_array_equal(hashes, crossed(feeds.values(), 10**18, 12345))


def sparse(name, dtype="int64"):
    return Sparse(f"{name}_indices", name, f"{name}_shape", dtype)


ONE, THREE, FREE = (Dense(f"ids{n}", "int64", n, -1) for n in (1, 3, None))
USER, REPEATED = Dense("user", "int64", 2, -1), Dense("repeated", "int32", 2, -1)
RAW, PRICES = Dense("ids3", "int64", 3, None), Dense("prices", "float32", 2, None)
LISTED, LISTED_WEIGHTS = sparse("listed"), sparse("listed_weights", "float32")
WEIGHTS = {
    THREE: Dense("weights3", "float32", 3, 0.0),
    FREE: Dense("weightsNone", "float32", None, 0.0),
    USER: Dense("user_weights", "float32", 2, 0.0),
    LISTED: LISTED_WEIGHTS,
}
KEYS = tuple(sorted({*ODD[2::2]}))
BANDS = Bucketized(PRICES, (-1.0, 0.0, 0.0, 2.5), has_offsets=True)
ROWS = 20


def steps_over(source):
    yield Hashed(source, 19)
    yield Bounded(source, 4, 2)
    yield Vocabulary(source, KEYS, tuple(reversed(range(len(KEYS)))), -1, 0)
    yield Vocabulary(source, (3,), (0,), -1, 5)


def all_columns():
    inputs = (ONE, THREE, FREE, USER, REPEATED, LISTED, *map(sparse, ("none", "tags", "same")))
    crosses = [(RAW, BANDS), (ONE, THREE), (THREE, ONE), (USER, THREE, REPEATED), (USER, REPEATED)]
    crosses += [(FREE, USER, LISTED), (LISTED, LISTED), tuple(steps_over(ONE))]
    slots = [(ids, WEIGHTS.get(source)) for source in inputs for ids in steps_over(source)]
    slots += [(Crossed(parts, 17, 2**63 - 3 + n), None) for n, parts in enumerate(crosses)]
    combiners = itertools.cycle(["sum", "mean", "sqrtn"])
    tables = itertools.cycle([("a",), ("b",), ("a",), ("top", "bottom"), ("b",)])
    for ids, weights in [*slots, (BANDS, None)]:
        for each in dict.fromkeys([None, weights]):
            yield Embedding(ids, next(tables), next(combiners), each)
            yield Indicator(ids, 11, each)
    yield from [Indicator(THREE, 4), Numeric(PRICES), OneHot(Bucketized(PRICES, (0.0,), False))]


def draw(np, seed, rows, free):
    random = np.random.default_rng(seed)
    shapes = {"ids1": (rows, 1), "ids3": (rows, 3), "idsNone": (rows, free), "user": (1, 2)}
    feeds = {name: random.choice(ODD, shape) for name, shape in shapes.items()}
    feeds["repeated"] = np.tile(random.integers(-2, 5, 2, "int32"), (rows, 1))
    feeds["prices"] = random.choice([-np.inf, -1, 0, 1, 2.5, np.inf, np.nan], (rows, 2))
    for name, ids in (("weights3", "ids3"), ("weightsNone", "idsNone"), ("user_weights", "user")):
        drawn = random.choice([-0.5, 0.25, 1, 3], (rows, shapes[ids][1]))
        feeds[name] = np.where(feeds[ids] == -1, 0.0, drawn)
    feeds["weightsNone"] = np.pad(feeds["weightsNone"], [(0, 0), (0, seed % 2)])
    indices = np.argwhere(random.random((rows, free)) < 0.6)
    for name, values in (("listed", ODD), ("listed_weights", [-0.5, 0.0, 2.0])):
        feeds[name] = random.choice(values, len(indices))
        feeds |= {f"{name}_indices": indices, f"{name}_shape": np.array([rows, free])}
    shared = np.tile([True, False, True], (rows, 1))
    for name, mask in (("none", shared[:, :0]), ("tags", feeds["ids3"] > 0), ("same", shared)):
        feeds[name] = np.tile([3, -7], rows) if name == "same" else random.choice(ODD, mask.sum())
        feeds |= {f"{name}_indices": np.argwhere(mask), f"{name}_shape": np.array(mask.shape)}
    return {n: a.astype("float32") if a.dtype == float else a for n, a in feeds.items()}


def slots_of(form, feeds, row):
    """By place, for the slots that are present."""
    match form:
        case Dense():
            values = feeds[form.tensor][row % len(feeds[form.tensor])].tolist()
            return {n: value for n, value in enumerate(values) if value != form.missing}
        case Sparse():
            entries = zip(feeds[form.indices].tolist(), feeds[form.values].tolist(), strict=True)
            return {n: value for (at, n), value in entries if at == row}
        case Crossed():
            parts = [slots_of(part, feeds, row).values() for part in form.parts]
            parts = list(zip(*itertools.product(*parts), strict=True))
            return dict(enumerate(crossed(parts, form.buckets, form.key))) if parts else {}
    return {n: id_of(form, n, value) for n, value in slots_of(form.of, feeds, row).items()}


def id_of(form, place, value):
    match form:
        case Hashed():
            return int(fingerprints([value])[0]) % form.buckets
        case Bounded():
            return value if 0 <= value < form.buckets else form.default
        case Bucketized():
            return bisect.bisect(form.boundaries, value) + place * (len(form.boundaries) + 1)
        case Vocabulary() if value in form.keys:
            return form.ids[form.keys.index(value)]
        case Vocabulary() if form.extra_buckets:
            return len(form.keys) + int(fingerprints([value])[0]) % form.extra_buckets
    return form.default


def expected_row(np, column, weights, feeds, row):
    if isinstance(column, Numeric):
        return feeds[column.of.tensor][row]
    ids = slots_of(column.ids, feeds, row)
    if isinstance(column, OneHot):
        return np.bincount(list(ids.values()), minlength=4)
    shares = slots_of(column.weights, feeds, row) if column.weights else dict.fromkeys(ids, 1)
    pairs = [(each, shares[n]) for n, each in ids.items() if each >= 0]
    if isinstance(column, Indicator):
        return [sum(share for each, share in pairs if each == n) for n in range(column.depth)]
    table = np.concatenate([weights[part] for part in column.table])
    pairs = [pair for pair in pairs if pair[1] > 0 or column.combiner == "sum"]
    kept = np.array([share for _, share in pairs])
    divisor = {"sum": 1, "mean": kept.sum(), "sqrtn": np.linalg.norm(kept)}[column.combiner]
    return kept @ table[[each for each, _ in pairs]] / (divisor or 1)


def fused(compiled, columns, weights, examples):
    """Return the columns in groups, and a function that gives a block for each group."""
    from tensortune.optimize.targets.tensorflow.feature_columns.emit import blocks, steps
    from tensortune.optimize.targets.tensorflow.feature_columns.emit.batches import Batches

    tables = blocks.Tables(columns, weights)
    read = [source for column in columns for source in sources(column)]
    layout = blocks.Layout(
        tables, Batches([read], {"user"}, {"repeated", *tensors_of(sparse("same"))})
    )
    groups = steps.grouped(columns, layout.kind)

    def build(values):
        constant = next(iter(values.values())).constant
        merged = {size: constant(each, "float32") for size, each in tables.merged.items()}
        builder = blocks.Builder(layout, columns, values, merged)
        return [builder.block([group]) for group in groups]

    return groups, compiled(build, examples)


@pytest.fixture
def weights(np):
    shapes = {"a": (ROWS, 2), "b": (ROWS, 1), "top": (12, 2), "bottom": (ROWS - 12, 2)}
    random = np.random.default_rng(0)
    return {name: random.normal(size=shape).astype("float32") for name, shape in shapes.items()}


def test_every_form_in_any_company_matches_plain_python(compiled, np, weights):
    groups, run = fused(compiled, list(all_columns()), weights, draw(np, 0, 1, 1))
    assert max(map(len, groups)) > 5
    for seed, (rows, free) in enumerate([(9, 4), (1, 1), (3, 0), (7, 2)]):
        feeds = draw(np, seed, rows, free)
        for group, block in zip(groups, run(feeds), strict=True):
            expected = [
                np.concatenate([expected_row(np, each, weights, feeds, row) for each in group])
                for row in range(rows)
            ]
            block = np.broadcast_to(block, np.shape(expected))
            np.testing.assert_allclose(block, expected, 1e-5, 1e-6, err_msg=str(group))


@pytest.mark.parametrize(("id_", "weight"), [(-1, 2.0), (-1, float("nan")), (1, 0.0)])
def test_weights_must_stand_in_the_places_of_their_ids(compiled, np, weights, id_, weight):
    columns = [Embedding(Hashed(THREE, 19), ("a",), "sum", WEIGHTS[THREE])]
    feeds = {"ids3": np.int64([[1, 1, -1]]), "weights3": np.float32([[1, 1, 0]])}
    _, run = fused(compiled, columns, weights, feeds)
    run(feeds)
    feeds["ids3"][0, 0], feeds["weights3"][0, 0] = id_, weight
    with pytest.raises(Exception, match=r"is not in \[0|out of (data bounds|range)"):
        run(feeds)


def test_an_empty_batch_gives_no_rows(compiled, np, weights):
    columns = [each for each in all_columns() if not re.search("repeated|same", str(each))]
    groups, run = fused(compiled, columns, weights, draw(np, 0, 1, 1))
    for group, block in zip(groups, run(draw(np, 0, 0, 2)), strict=True):
        assert len(block) == 0 or "'user'" in str(group)


@pytest.mark.parametrize("source", [ONE, THREE, FREE], ids=lambda source: source.tensor)
def test_an_id_reads_only_its_own_table(compiled, np, weights, source):
    weights["a"][:] = weights["top"][0] = weights["bottom"][-1] = np.nan
    tables = [("a",), ("top", "bottom"), ("after",)]
    weights["after"] = weights["a"]
    columns = [Embedding(source if "top" in t else Hashed(source, 5), t, "mean") for t in tables]
    ids = np.ones((2, source.width or 2), "int64")
    _, run = fused(compiled, columns, weights, {source.tensor: ids})
    for dropped in (-1, -2, -ROWS, LIMITS[0]):
        ids[0] = dropped
        result = np.hstack(run({source.tensor: ids}))
        np.testing.assert_allclose(result[:, 2:4], [[0, 0], weights["top"][1]], 1e-6)
    for rejected in (ROWS, ROWS + 2, 2**32 + 1, LIMITS[-1]):
        ids[0, 0] = rejected
        with pytest.raises(Exception, match=r"is not in \[0|out of (data bounds|range)"):
            run({source.tensor: ids})
