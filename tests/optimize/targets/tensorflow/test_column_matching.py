import contextlib
import dataclasses
import itertools

import numpy as np
import pytest
from column_meanings import Meaningless, Rejected, evaluate
from column_models import (
    COMBINERS,
    FORMS,
    KINDS,
    ColumnModel,
    Input,
    Mix,
    export,
    placeholders,
    save,
)

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.targets.tensorflow.feature_columns import column_ir

pytestmark = pytest.mark.framework
IDS = Input("int64", 3, (0, 1, 2, 3), (-2, -1, -(2**63), 4, 7, 2**32 + 1, 2**63 - 1))
VALID_IDS = dataclasses.replace(IDS, limit=4)
WEIGHTS = Input("float32", 3, (0.5, 2), (-1.5, 1e-6, 1e-30), weighs="a")
NUMBERS = Input("float32", 2, (-1, 0.3, 2), (0, 1, np.nan, np.inf, -np.inf), is_list=False)
OTHER_OPS = [
    "NotEqual Equal Less LessEqual Greater GreaterEqual",
    "LogicalOr LogicalAnd",
    "AddV2 Sub Mul Maximum Minimum FloorDiv FloorMod",
    "DivNoNan RealDiv Mul Pow",
    "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN",
    "SegmentSum SegmentMean SegmentMax",
    "Sum Max Prod",
    "ZerosLike OnesLike Identity",
    "Identity Neg Square Sqrt",
    "StringToHashBucketFast StringToHashBucket",
]


def loaded(model):
    from tensortune.optimize.targets.tensorflow.ir.loader import load

    return load(open_artifact(model.path, InputOptions()))


def matched(frozen):
    from tensortune.optimize.targets.tensorflow.feature_columns.match.matcher import match_columns

    return match_columns(frozen)


def domains_of(frozen):
    from tensortune.optimize.targets.tensorflow.feature_columns.input_ranges.domains import (
        value_domains,
    )

    return value_domains(frozen, matched(frozen))


def lookups(matches):
    return [each for each in matches.columns.values() if not isinstance(each, column_ir.Numeric)]


@contextlib.contextmanager
def running(frozen):
    """Give a function from inputs and tensors' names to their values."""
    import tensorflow as tf

    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(frozen.graph, name="")
        except ValueError as error:
            raise Meaningless("TensorFlow does not load the graph") from error
        fills = [
            tf.raw_ops.LookupTableImportV2(
                table_handle=graph.get_tensor_by_name(f"{name}:0"), keys=x.keys, values=x.values
            )
            for name, x in frozen.tables.items()
        ]
    weights = {f"{name}:0": each for name, each in frozen.weights.items()}
    with contextlib.closing(tf.compat.v1.Session(graph=graph, config=config)) as session:
        session.run(fills)
        yield lambda inputs, tensors: session.run(
            {each: each for each in tensors},
            weights | {frozen.inputs[name]: each for name, each in inputs.items()},
        )


def check(frozen, matches, feeds):
    """Each column gives what TensorFlow gives, or fails as it does. Return how often they fail."""
    import tensorflow as tf

    read = [x for column in matches.columns.values() for x in column_ir.sources(column)]
    names = [vars(x).get(key) for x in read for key in ("tensor", "indices", "values", "shape")]
    failures = 0
    with running(frozen) as run:
        for inputs in feeds:
            try:
                tensors = run(inputs, filter(None, names))
            except tf.errors.OpError as error:
                raise Meaningless("a part that stays in TensorFlow fails") from error
            try:
                ours = {n: evaluate(x, tensors, frozen.weights) for n, x in matches.columns.items()}
            except Rejected:
                failures += 1
                with pytest.raises(tf.errors.InvalidArgumentError):
                    run(inputs, matches.columns)
                continue
            for name, theirs in run(inputs, matches.columns).items():
                assert ours[name].shape == theirs.shape, name
                np.testing.assert_allclose(ours[name], theirs, 1e-5, 1e-5, err_msg=name)
    return failures


def feeds(model, rows=40):
    plans = [(rows, 0, 0.5, 0.3), (rows, 1, 0, 0), (1, 2, 1, 0), (2, 3, 0, 1)]
    return [model.inputs(model.feed(*plan)) for plan in plans]


def built(folder, make, form="session", **features):
    """`make` gets `tf`, its feature columns and the features. It returns columns, or the output."""
    import tensorflow as tf

    model = ColumnModel(form, folder / "model", features)
    with tf.Graph().as_default():
        inputs, tensors = placeholders(model)
        output = make(tf, tf.feature_column, tensors)
        if isinstance(output, list):
            output = tf.compat.v1.feature_column.input_layer(tensors, output)
        save(model.path, inputs, {"score": output})
    return model


def identity(fc, default=None):
    return fc.categorical_column_with_identity("a", 4, default)


def weighted(fc):
    return fc.weighted_categorical_column(identity(fc), "w")


@pytest.mark.parametrize(("form", "seed"), [("keras", 0), *itertools.product(FORMS[1:], range(5))])
def test_every_column_of_a_random_model_is_matched(tmp_path, form, seed):
    model = export(tmp_path / "model", form, seed, KINDS)
    frozen = loaded(model)
    matches = matched(frozen)
    assert (len(lookups(matches)), matches.unmatched) == (model.lookups, [])
    assert check(frozen, matches, feeds(model)) == 0


@pytest.mark.parametrize("form", FORMS[1:])
def test_each_kind_in_each_use(tmp_path, form):
    import tensorflow as tf

    model, v1 = ColumnModel(form, tmp_path / "model"), tf.compat.v1
    mix = Mix(model, 0)
    with tf.Graph().as_default():
        kinds = [mix.categorical(kind, weighs) for kind in KINDS for weighs in (False, True)]
        deep = [mix.embedding(x, 2, COMBINERS[n % 3]) for n, x in enumerate(kinds)]
        deep += map(mix.fc.indicator_column, kinds)
        inputs, features = placeholders(model)
        outputs = {"deep": v1.feature_column.input_layer(features, deep)}
        with v1.variable_scope("wide", partitioner=v1.fixed_size_partitioner(2)):
            outputs["wide"] = v1.feature_column.linear_model(features, kinds, 2, "sqrtn")
        save(model.path, inputs, outputs)
    frozen = loaded(model)
    matches = matched(frozen)
    assert (len(lookups(matches)), matches.unmatched) == (3 * len(kinds), [])
    assert check(frozen, matches, feeds(model)) == 0


@pytest.mark.parametrize("form", FORMS[1:])
@pytest.mark.parametrize("combiner", COMBINERS)
def test_an_embedding_rejects_the_large_ids_that_it_does_not_drop(tmp_path, form, combiner):
    def make(tf, fc, features):
        return [fc.embedding_column(weighted(fc), 2, combiner), fc.indicator_column(weighted(fc))]

    model = built(tmp_path, make, form, a=IDS, w=WEIGHTS)
    frozen = loaded(model)
    rows = [model.inputs(model.feed(1, seed)) for seed in range(60)]
    assert 0 < check(frozen, matched(frozen), rows) < len(rows)


def test_a_parsed_list_may_hold_what_pads_a_tensor(tmp_path):
    def make(tf, fc, features):
        hashed = fc.categorical_column_with_hash_bucket("a", 9, tf.int64)
        kinds = identity(fc), identity(fc, 2), hashed
        kinds = [fc.weighted_categorical_column(each, "w") for each in kinds]
        layer = tf.compat.v1.feature_column.input_layer
        columns = [fc.embedding_column(each, 2) for each in kinds] + [fc.indicator_column(kinds[1])]
        return tf.concat([layer(features, [each]) for each in columns], 1)

    model = built(tmp_path, make, "examples", a=IDS, w=WEIGHTS)
    frozen = loaded(model)
    matches = matched(frozen)
    inputs = model.inputs({"a": np.array([[-1, 1], [1, 2]]), "w": np.array([[2.0, 1], [0, 1]])})
    assert (len(matches.columns), check(frozen, matches, [inputs])) == (4, 0)


@pytest.mark.parametrize("shape", [(5, 2), (None,), (5,)])
def test_a_fixed_batch_and_inputs_of_rank_one(tmp_path, shape):
    import tensorflow as tf

    v1, fc = tf.compat.v1, tf.feature_column
    with tf.Graph().as_default():
        inputs = {"a": v1.placeholder(tf.int64, shape), "x": v1.placeholder(tf.int32, shape)}
        buckets = fc.bucketized_column(fc.numeric_column("x", shape[1:] or (1,)), [0, 2])
        kinds = [identity(fc), buckets, fc.crossed_column([buckets, "a"], 7)]
        deep = [buckets, fc.indicator_column(kinds[0]), fc.embedding_column(kinds[2], 2)]
        layers = v1.feature_column
        outputs = {"d": layers.input_layer(inputs, deep), "w": layers.linear_model(inputs, kinds)}
        save(tmp_path / "model", inputs, outputs)
    frozen = loaded(ColumnModel("session", tmp_path / "model"))
    matches = matched(frozen)
    values = np.random.default_rng(0).integers(-2, 4, (2, 5, *shape[1:]))
    assert (len(matches.columns), matches.unmatched) == (6, [])
    assert check(frozen, matches, [dict(zip("ax", values, strict=True))]) == 0


def test_lookups_as_older_tensorflow_wrote_them(tmp_path):
    import tensorflow as tf

    with tf.compat.forward_compatibility_horizon(2020, 1, 1):
        model = export(tmp_path / "model", "examples", 1, KINDS[:3])
    frozen = loaded(model)
    matches = matched(frozen)
    assert (len(lookups(matches)), matches.unmatched) == (model.lookups, [])
    assert check(frozen, matches, feeds(model)) == 0


def test_a_model_without_columns_gets_no_remarks_or_domains(tmp_path):
    def make(tf, fc, features):
        rows = tf.gather(tf.compat.v1.get_variable("table", (9, 2)), features["a"][:, 0] + 5)
        numbers = tf.reshape(features["x"], (tf.shape(features["x"])[0], 2))
        return tf.math.segment_sum(rows, tf.range(tf.shape(rows)[0])) + numbers

    frozen = loaded(built(tmp_path, make, a=IDS, x=NUMBERS))
    assert (matched(frozen), domains_of(frozen)) == (column_ir.Matches({}, []), {})


def looked_up(tf, ids, **options):
    where = tf.where(tf.not_equal(ids, -1))
    sparse = tf.SparseTensor(where, tf.gather_nd(ids, where), tf.shape(ids, tf.int64))
    table = tf.compat.v1.get_variable("table", (4, 2))
    return tf.nn.safe_embedding_lookup_sparse(table, sparse, **options)


def weighted_cross(tf, fc, features):
    cross = fc.crossed_column([identity(fc), "a"], 5)
    return [fc.embedding_column(fc.weighted_categorical_column(cross, "w"), 2)]


LEFT = {
    "with max_norm": lambda tf, fc, x: [fc.embedding_column(identity(fc), 2, max_norm=0.5)],
    "with no handling of empty rows": lambda tf, fc, x: [
        fc.embedding_column(identity(fc), 2, use_safe_embedding_lookup=False)
    ],
    "on input of rank 3": lambda tf, fc, x: looked_up(tf, tf.stack([x["a"]] * 2, 1)),
    "with a default id for empty rows": lambda tf, fc, x: looked_up(tf, x["a"], default_id=2),
    "with weights for crossed ids": weighted_cross,
}


@pytest.mark.parametrize("reason", LEFT)
def test_what_no_form_expresses_is_left_with_its_reason(tmp_path, reason):
    matches = matched(loaded(built(tmp_path, LEFT[reason], a=IDS, w=WEIGHTS)))
    assert matches == column_ir.Matches({}, [f"Did not fuse 1 embedding lookup {reason}: a."])


def test_a_lookup_that_is_left_is_no_numeric_column(tmp_path):
    def make(tf, fc, features):
        return [fc.embedding_column(identity(fc), 2, max_norm=1), fc.indicator_column(identity(fc))]

    matches = matched(loaded(built(tmp_path, make, a=IDS)))
    assert list(map(type, matches.columns.values())) == [column_ir.Indicator]


def test_an_assertion_stays_before_the_lookup_that_waits_for_it(tmp_path):
    def make(tf, fc, features):
        where = tf.where(tf.not_equal(features["a"], -1))
        ids = tf.gather_nd(features["a"], where)
        with tf.control_dependencies([tf.debugging.assert_non_negative(ids)]):
            ids = tf.identity(ids, "checked")
        sparse = tf.SparseTensor(where, ids, tf.shape(features["a"], tf.int64))
        return tf.compat.v1.feature_column.input_layer(
            {"a": sparse}, [fc.indicator_column(identity(fc))]
        )

    frozen = loaded(built(tmp_path, make, a=IDS))
    (column,) = matched(frozen).columns.values()
    assert column.ids.values == "checked:0"
    assert not domains_of(frozen)["a"].odd


def test_no_column_reads_what_follows_from_another(tmp_path):
    def make(tf, fc, features):
        first = tf.compat.v1.feature_column.input_layer(
            features, [fc.indicator_column(identity(fc))]
        )
        return looked_up(tf, tf.cast(first, tf.int64))

    matches = matched(loaded(built(tmp_path, make, a=IDS)))
    assert [type(each) for each in matches.columns.values()] == [column_ir.Indicator]
    assert len(matches.unmatched) == 1


def test_a_column_within_a_branch_stays_there(tmp_path):
    def make(tf, fc, features):
        ids, switch = features["a"], tf.raw_ops.Switch
        other, taken = switch(data=ids, pred=tf.size(ids) > 3)
        return tf.raw_ops.Merge(inputs=[looked_up(tf, taken), tf.cast(other, tf.float32)])[0]

    assert not matched(loaded(built(tmp_path, make, a=IDS))).columns


def changed_constants(node):
    import tensorflow as tf

    value = tf.make_ndarray(node.attr["value"].tensor)
    for at, step in itertools.product(range(value.size), (1, -1)) if value.dtype != object else ():
        other = value.copy()
        other.flat[at] = ~value.flat[at] if value.dtype == bool else value.flat[at] + step
        yield lambda node, x=other: node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(x))


def changes(node, earlier):
    """Yield functions that each change a copy of the node in one way."""
    if node.op == "Const":
        yield from changed_constants(node)
    for group in (each.split() for each in OTHER_OPS):
        for op in [each for each in group if each != node.op] * (node.op in group):
            yield lambda node, op=op: setattr(node, "op", op)
    for key, value in sorted(node.attr.items()):
        kind = value.WhichOneof("value")
        if kind == "i" and key not in ("N", "num_sparse"):
            yield lambda node, key=key: setattr(node.attr[key], "i", node.attr[key].i ^ 1)
        elif kind == "b":
            yield lambda node, key=key: setattr(node.attr[key], "b", not node.attr[key].b)
    for at, tensor in enumerate(node.input):
        for other in earlier(tensor):
            yield lambda node, at=at, other=other: node.input.__setitem__(at, other)


def mutants(frozen):
    """An input is rewired to the two tensors before it that have its type and shape."""
    from tensortune.graph.formats.tf.references import tensor_name
    from tensortune.optimize.targets.tensorflow.ir import nodes
    from tensortune.optimize.targets.tensorflow.ir.frozen_graph import output_shape

    kinds = {}

    def earlier(tensor):
        tensor = tensor_name(tensor)
        return [x for x, kind in kinds.items() if kind == kinds.get(tensor) and x != tensor][-2:]

    for number, node in enumerate(frozen.graph.node):
        for change in changes(node, earlier):
            graph = nodes.copied(frozen.graph)
            change(mutant := graph.node[number])
            known = {each.name for each in nodes.definition(mutant.op).attr} | {"_output_shapes"}
            for key in set(mutant.attr) - known:
                del mutant.attr[key]
            nodes.with_defaults(mutant)
            yield dataclasses.replace(frozen, graph=graph), mutant
        for index, dtype in enumerate(nodes.output_types(node) if node.op != "Const" else ()):
            kinds[f"{node.name}:{index}"] = dtype, output_shape(node, index)


def partitioned(tf, fc, features):
    with tf.compat.v1.variable_scope("t", partitioner=tf.compat.v1.fixed_size_partitioner(3)):
        return tf.compat.v1.feature_column.linear_model(features, [identity(fc, 1)])


def buckets(fc):
    return fc.bucketized_column(fc.numeric_column("x", (2,)), [0, 1])


PATTERNS = {
    "hashed": lambda tf, fc, x: [
        fc.embedding_column(fc.categorical_column_with_hash_bucket("a", 9, tf.int64), 2)
    ],
    "vocabulary": lambda tf, fc, x: [
        fc.indicator_column(
            fc.categorical_column_with_vocabulary_list("a", [3, 1], num_oov_buckets=2)
        )
    ],
    "weighted embedding": lambda tf, fc, x: [fc.embedding_column(weighted(fc), 2, "sqrtn")],
    "weighted indicator": lambda tf, fc, x: [fc.indicator_column(weighted(fc))],
    "crossed": lambda tf, fc, x: [fc.indicator_column(fc.crossed_column([buckets(fc), "a"], 9))],
    "bucketized": lambda tf, fc, x: [buckets(fc)],
    "partitioned": partitioned,
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_changed_node_leaves_a_column_unmatched_or_exact(tmp_path, pattern):
    model = built(tmp_path, PATTERNS[pattern], a=VALID_IDS, w=WEIGHTS, x=NUMBERS)
    frozen, samples = loaded(model), feeds(model, 30)[:1]
    assert len(lookups(matched(frozen))) == 1
    outcomes = set()
    for mutant, node in mutants(frozen):
        matches = matched(mutant)
        outcomes.add(bool(matches.columns))
        if matches.columns:
            print(node)  # Shown if it fails.
            for each in mutant.graph.node:
                each.attr.pop("_output_shapes", None)
            with contextlib.suppress(Meaningless):
                check(mutant, matches, samples)
    assert outcomes == {False, True}


def values_of(hint):
    return [*(hint.range or ()), *hint.usual, *hint.odd]


@pytest.mark.parametrize(("form", "seed"), [*itertools.product(FORMS[1:], range(5, 7))])
def test_the_original_accepts_and_rejects_what_the_domains_say(tmp_path, form, seed):
    import tensorflow as tf

    model = export(tmp_path / "model", form, seed, ("identity", *KINDS))
    frozen = loaded(model)
    value_domains = domains_of(frozen)
    with running(frozen) as run:

        def run_with(name, values):
            arrays = model.feed(len(values), odd=0, missing=0)
            arrays |= {
                other: np.ones(arrays[name].shape)
                for other, x in value_domains.items()
                if x.weighs == name
            }
            if ids := value_domains[name].weighs:
                arrays[ids][...] = model.features[ids].usual[-1]
            arrays[name] = np.array(values, arrays[name].dtype)[:, None].repeat(
                arrays[name].shape[1], 1
            )
            return run(model.inputs(arrays), frozen.outputs.values())

        for name, hint in value_domains.items():
            assert hint.weighs == model.features[name].weighs
            assert hint.may_be_missing <= model.features[name].is_list
            assert hint.rejected[:1] == tuple(filter(None, [model.features[name].limit]))
            if values := values_of(hint):
                (score,) = run_with(name, values).values()
                assert np.isfinite(score).all()
            for value in hint.rejected:
                with pytest.raises(tf.errors.InvalidArgumentError):
                    run_with(name, [value])


def test_domains_hold_for_all_columns_of_an_input(tmp_path):
    def make(tf, fc, features):
        hashed = fc.categorical_column_with_hash_bucket
        listed = fc.categorical_column_with_vocabulary_list
        kinds = (
            identity(fc),
            listed("a", [2, 50]),
            hashed("b", 5, tf.int64),
            listed("s", ["x", "y"]),
        )
        layer = tf.compat.v1.feature_column.input_layer
        columns = [buckets(fc), *(fc.embedding_column(each, 2) for each in kinds)]
        return tf.concat([layer(features, [each]) for each in columns], 1)

    words = Input("string", 1, ())
    value_domains = domains_of(loaded(built(tmp_path, make, a=IDS, b=IDS, x=NUMBERS, s=words)))
    both, hashed = value_domains["a"], value_domains["b"]
    assert (both.range, both.usual, max(both.odd)) == ((0, 3), (2,), 3)
    assert (both.rejected, both.may_be_missing) == ((4, 2**63 - 1), True)
    assert {(x < 0, len(str(abs(x)))) for x in hashed.odd} == {
        *itertools.product((0, 1), range(1, 20))
    }
    assert (min(hashed.odd), max(hashed.odd), hashed.rejected) == (-(2**63), 2**63 - 1, ())
    assert value_domains["s"].usual == (b"x", b"y")
    assert value_domains["x"].odd == pytest.approx(
        (-1e-30, 0, 1e-30, 1 - 2**-24, 1, 1 + 2**-23), 1e-8, 0
    )


def test_domains_respect_lookups_that_were_left(tmp_path):
    def make(tf, fc, features):
        hashed = fc.categorical_column_with_hash_bucket("a", 9, tf.int64)
        return [fc.embedding_column(weighted(fc), 2, max_norm=1), fc.indicator_column(hashed)]

    value_domains = domains_of(loaded(built(tmp_path, make, a=IDS, w=WEIGHTS)))
    assert (values_of(value_domains["a"]), value_domains["a"].may_be_missing) == ([0, 3], True)
    assert value_domains["w"].weighs == "a"
