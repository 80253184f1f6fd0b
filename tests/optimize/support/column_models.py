"""Small seeded models from random mixes of all kinds of feature column, and feeds for them.

model = export(folder, "examples", seed=3)
arrays = model.feed(rows=20, seed=0)  # Inputs named req_* have equal rows.
expected = model.run(arrays)  # {"score": ...}, from the signature given `model.inputs(arrays)`
"""

import random
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from tensortune.graph.tf_example import PADDING, Feature, pack

FORMS = ("keras", "session", "examples")
"""`DenseFeatures` on tensors; `input_layer` and `linear_model` on tensors, and on tf.Examples."""
NUMBERS = ("identity", "bounded", "hashed", "vocabulary", "bucketized", "crossed")
KINDS = (*NUMBERS, "words")
COMBINERS = ("mean", "sum", "sqrtn")
LONG = [sign * (10**digits + step) for digits in range(19) for step in (-1, 3) for sign in (1, -1)]
ODD_IDS = (*LONG, -1, -2, 2**31, 2**32 + 1, 2**63 - 1, -(2**63))


@dataclass
class Input:
    dtype: str
    width: int | None
    usual: tuple
    odd: tuple = ()
    is_list: bool = True
    """Whether values may be missing."""
    weighs: str | None = None
    limit: int | None = None
    """The least id that is an error."""


@dataclass
class ColumnModel:
    form: str
    path: Path | None = None
    features: dict = field(default_factory=dict)
    lookups: int = 0
    """How many columns it has, not counting numeric ones."""

    def feed(self, rows, seed=0, odd=0.3, missing=0.3):
        """Lists of the form `examples` are masked arrays. Others are padded."""
        generator, arrays, absent = np.random.default_rng(seed), {}, {}
        for name, each in self.features.items():
            count = 1 if name.startswith("req_") else rows
            shape = count, each.width or generator.integers(1, 5)
            shape = absent[each.weighs].shape if each.weighs else shape
            dtype = object if each.dtype == "string" else each.dtype
            odd_ones = [x for x in each.odd if each.limit is None or x < each.limit] or each.usual
            usual, rare = (
                generator.choice(np.array(pool, dtype), shape) for pool in (each.usual, odd_ones)
            )
            values = np.where(generator.random(shape) < odd, rare, usual)
            if each.is_list:
                padding = PADDING.get(each.dtype, -1)
                drawn = (generator.random(shape) < missing) | (values == padding)
                absent[name] = absent.get(each.weighs, drawn)
                values = np.ma.array(values, mask=absent[name])
                values = values if self.form == "examples" else values.filled(padding)
            arrays[name] = values[np.arange(rows) % count]
        return arrays

    def inputs(self, arrays):
        if self.form != "examples":
            return arrays
        features = {name: Feature(each.dtype, None) for name, each in self.features.items()}
        return {"examples": pack(arrays, features)}

    @cached_property
    def _loaded(self):
        import tensorflow as tf

        return tf.saved_model.load(str(self.path))

    def run(self, arrays):
        import tensorflow as tf

        inputs = {name: tf.constant(each) for name, each in self.inputs(arrays).items()}
        outputs = self._loaded.signatures["serving_default"](**inputs)
        return {name: each.numpy() for name, each in outputs.items()}


class Mix:
    """Draws columns, and notes their inputs in the model."""

    def __init__(self, model, seed):
        import tensorflow as tf

        self.tf, self.fc = tf, tf.feature_column
        self.model, self.random = model, random.Random(seed)

    def _input(self, each, level=None):
        level = level or self.random.choice(("req", "item", "item"))
        name = f"{level}_{len(self.model.features):02}"
        self.model.features[name] = each
        return name

    def _ids(self, usual, dtype=None):
        narrow = ("int32",) * (self.model.form != "examples")
        dtype = dtype or self.random.choice(("int64", "int64", *narrow))
        bounds = np.iinfo(dtype)
        odd = [x for x in (*ODD_IDS, bounds.min, bounds.max) if bounds.min <= x <= bounds.max]
        width = self.random.choice((1, 1, 2, 3, None))
        return self._input(Input(dtype, width, tuple(usual), tuple(odd)))

    def numeric(self, odd=()):
        width, usual = self.random.choice((1, 1, 3)), tuple(np.linspace(-2, 2, 41))
        name = self._input(Input("float32", width, usual, odd, is_list=False))
        scale = self.random.choice((None, None, lambda x: x * 0.5))
        return self.fc.numeric_column(name, (width,), normalizer_fn=scale)

    def identity(self, default=None):
        buckets = self.random.randint(3, 9)
        name = self._ids(range(buckets))
        self.model.features[name].odd += (buckets, buckets + 1)
        return self.fc.categorical_column_with_identity(name, buckets, default)

    def bounded(self):
        return self.identity(default=self.random.randrange(3))

    def hashed(self):
        name = self._ids(self.random.sample(range(10**7), 50))
        dtype = self.tf.as_dtype(self.model.features[name].dtype)
        return self.fc.categorical_column_with_hash_bucket(name, self.random.randint(2, 40), dtype)

    def _listed(self, name, keys):
        options = self.random.choice(({}, {"default_value": 1}, {"num_oov_buckets": 3}))
        return self.fc.categorical_column_with_vocabulary_list(name, keys, **options)

    def vocabulary(self):
        keys = self.random.sample((0, 1, 5, 7, 12, 99, 1000, -4, -1, 2**31 - 1), 5)
        return self._listed(self._ids((*keys, 3, 6)), keys)

    def words(self):
        usual = (b"red", b"green", b"blue", b"grey", "gr\u00fcn".encode())
        name = self._input(Input("string", self.random.choice((1, 2, None)), usual))
        if self.random.random() < 0.5:
            return self.fc.categorical_column_with_hash_bucket(name, self.random.randint(2, 40))
        return self._listed(name, ["green", "red", "blue"])

    def bucketized(self):
        boundaries = sorted(self.random.sample((-1.5, -0.5, 0.0, 0.1, 0.75, 1.0), 3))
        near = [
            x * scale + step for x in boundaries for scale in (1, 2) for step in (-1e-6, 0, 1e-6)
        ]
        return self.fc.bucketized_column(self.numeric(tuple(near)), boundaries)

    def crossed(self):
        kinds = self.identity, self.bounded, self.vocabulary, self.bucketized, self._raw_key
        parts = [self.random.choice(kinds)() for _ in range(self.random.randint(2, 3))]
        key = self.random.choice((None, 7))
        return self.fc.crossed_column(parts, self.random.randint(5, 60), key)

    def _raw_key(self):
        return self._ids(range(20))

    def categorical(self, kind, is_weighted):
        column = getattr(self, kind)()
        if not is_weighted or kind in ("bucketized", "crossed"):
            return column
        width = self.model.features[column.key].width
        weights = Input("float32", width, (0.5, 1, 2.25), (-1.5, 1e-6, -1e-6), weighs=column.key)
        name = self._input(weights, column.key.partition("_")[0])
        return self.fc.weighted_categorical_column(column, name)

    def looked_up(self, column):
        """Note that a table is read, which a plain identity column may run past."""
        inner = getattr(column, "categorical_column", column)
        if getattr(inner, "default_value", 0) is None:
            self.model.features[inner.key].limit = inner.num_buckets
        return column

    def embedding(self, column, size=None, combiner=None):
        size, combiner = size or self.random.choice((2, 4, 5)), combiner or self.combiner()
        start = self.tf.compat.v1.random_normal_initializer(seed=self.random.randrange(1, 10**6))
        return self.fc.embedding_column(self.looked_up(column), size, combiner, start)

    def combiner(self):
        return self.random.choice(COMBINERS)

    def columns(self, kinds):
        """Return the deep and the wide ones. Each kind is among the former."""
        deep, wide = [self.numeric()], []
        for kind in kinds:
            column = self.categorical(kind, self.random.random() < 0.35)
            uses = [self.embedding, self.embedding, self.fc.indicator_column]
            uses += [lambda same: same] * 2 * (kind == "bucketized")
            deep.append(self.random.choice(uses)(column))
            if self.random.random() < 0.6:
                wide.append(self.looked_up(column))
        if self.model.form != "keras" and self.random.random() < 0.5:
            names = [self._ids(range(100), "int64") for _ in range(2)]
            hashed = self.fc.categorical_column_with_hash_bucket
            share = self.tf.compat.v1.feature_column.shared_embedding_columns
            deep += share([hashed(name, 11, self.tf.int64) for name in names], 3, self.combiner())
        wide = wide or [self.hashed()]
        self.model.lookups = len(deep) - 1 + len(wide)
        return deep, wide


def export(folder, form, seed, kinds=None, strings=False):
    """`kinds` has a column for each name of `KINDS`. Strings keep a model from being ONNX."""
    model = ColumnModel(form, Path(folder))
    mix = Mix(model, f"{form} {seed}")
    kinds = kinds or mix.random.choices(KINDS if strings else NUMBERS, k=mix.random.randint(3, 6))
    (_export_keras if form == "keras" else _export_session)(model, mix, kinds)
    return model


def _export_keras(model, mix, kinds):
    import tensorflow as tf
    import tf_keras as keras

    deep, wide = mix.columns(kinds)
    wide = [mix.embedding(each, 1, "sum") for each in wide]
    inputs = {n: keras.Input((x.width,), name=n, dtype=x.dtype) for n, x in model.features.items()}

    def dense(units, activation=None):
        start = keras.initializers.RandomNormal(stddev=0.3, seed=mix.random.randrange(1, 10**6))
        return keras.layers.Dense(units, activation, kernel_initializer=start)

    hidden = dense(8, "relu")(keras.layers.DenseFeatures(deep)(inputs))
    linear = tf.reduce_sum(keras.layers.DenseFeatures(wide)(inputs), 1, keepdims=True)
    score = keras.layers.Add(name="score")([dense(1)(hidden), linear])
    keras.Model(inputs, score).save(str(model.path))


def _export_session(model, mix, kinds):
    import tensorflow as tf

    v1 = tf.compat.v1
    with tf.Graph().as_default():
        deep, wide = mix.columns(kinds)
        inputs, features = placeholders(model)
        parts = mix.random.choice((None, None, v1.fixed_size_partitioner(2)))
        units = mix.random.choice((1, 1, 3))
        with v1.variable_scope("columns", partitioner=parts):
            hidden = v1.feature_column.input_layer(features, deep)
            linear = v1.feature_column.linear_model(features, wide, units, mix.combiner())
        hidden = tf.nn.relu(hidden @ v1.get_variable("first", (hidden.shape[1], 8)))
        score = hidden @ v1.get_variable("second", (8, units)) + linear
        save(model.path, inputs, {"score": score}, mix.random.randrange(10**6))


def placeholders(model):
    """Return the signature's inputs, and the features for the columns."""
    import tensorflow as tf

    v1, features = tf.compat.v1, model.features.items()
    if model.form != "examples":
        inputs = {name: v1.placeholder(x.dtype, (None, x.width), name) for name, x in features}
        return inputs, inputs
    examples = v1.placeholder(tf.string, [None], "examples")
    lists, fixed = tf.io.VarLenFeature, tf.io.FixedLenFeature
    spec = {n: lists(x.dtype) if x.is_list else fixed((x.width,), x.dtype) for n, x in features}
    return {"examples": examples}, tf.io.parse_example(examples, spec)


def save(path, inputs, outputs, seed=0):
    """Write the default graph, with random values in all of its variables."""
    import tensorflow as tf

    v1, generator = tf.compat.v1, np.random.default_rng(seed)
    with v1.Session() as session:
        variables = v1.global_variables()
        starts = {x.initializer.inputs[1]: generator.normal(0, 0.5, x.shape) for x in variables}
        session.run([each.initializer for each in variables], starts)
        v1.saved_model.simple_save(session, str(path), inputs, outputs, v1.tables_initializer())
