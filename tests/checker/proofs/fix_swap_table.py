"""Pipelines of one `map` and one `batch`, and whether the map may move down past the batch."""

from typing import NamedTuple

from fix_programs import MAIN

from tensortune.checker.frameworks.tensorflow.data.batch_rules import KERAS_TWINS

HEAD = """\
import numpy as np
import tensorflow as tf

Dataset = tf.data.Dataset
"""
# Batches of three, like the last axis, so that a mixed-up axis gives wrong values and no error.
SOURCES = {
    "numbers": "Dataset.range(12)",
    "floats": "Dataset.from_tensor_slices(np.arange(12.0))",
    "rows": "Dataset.from_tensor_slices(np.arange(36.0).reshape(12, 3) ** 2 / 100)",
    "id rows": "Dataset.from_tensor_slices(np.arange(36).reshape(12, 3) % 4)",
    "images": "Dataset.from_tensor_slices(np.arange(144, dtype=np.uint8).reshape(6, 2, 4, 3))",
    "videos": "Dataset.from_tensor_slices(np.arange(144.0).reshape(3, 2, 2, 4, 3))",
    "too large": "Dataset.from_tensor_slices(np.full((6, 31), 300.0, np.float32))",
    "too bright": "Dataset.from_tensor_slices(np.full((6, 31), 1.2, np.float32))",
    "words": 'Dataset.from_tensor_slices(["A b", "c D", "e F"])',
    "numerals": 'Dataset.from_tensor_slices(["1", "x", "3", "4", "5", "6"])',
    "pairs": "Dataset.from_tensor_slices((np.arange(36.0).reshape(12, 3), np.arange(12.0)))",
    "columns": "Dataset.from_tensor_slices((np.arange(6), np.arange(6) * 5))",
    "nested": "Dataset.from_tensor_slices(((np.arange(6), np.arange(6) * 5), np.arange(6)))",
    "nested by a map": "Dataset.range(6).map(lambda n: ((n, n * 5), n)).cache()",
    "dicts": 'Dataset.from_tensor_slices({"a": np.arange(6), "b": np.arange(6) * 5})',
    "ragged": "Dataset.from_tensor_slices(tf.ragged.constant([[1], [2, 3], [4, 5, 6]]))",
    "uneven": "Dataset.range(6).map(lambda n: tf.range(n + 1)).cache()",
    "uneven pairs": "Dataset.range(6).map(lambda n: (tf.range(n + 1), n)).cache()",
    "uneven images": "Dataset.range(6).map(lambda n: tf.ones([n + 2, 2, 1])).cache()",
    "jpegs": "Dataset.from_tensor_slices([tf.io.encode_jpeg(tf.ones([2, 2, 1], tf.uint8))] * 3)",
    "paths": "Dataset.from_tensor_slices([__file__] * 3)",
}
TABLE = 'table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["c D"], [1]), 0)'
LOOKUP = 'layer = tf.keras.layers.StringLookup(vocabulary=["c D"], output_mode="{}")'
SEED = "tf.random.set_seed(1)"
TWIN_ARGUMENTS = {
    **dict.fromkeys("add subtract multiply divide maximum minimum power".split(), ", 2.0"),
    "cast": ", 'float32'",
    "clip": ", 1.0, 2.0",
}
STALE_CACHE = 'list(Dataset.range(12).map(lambda x: x + 1).cache("cached"))'


class Pipeline(NamedTuple):
    source: str
    function: str
    between: str = ""
    batch: str = ".batch(3)"
    after: str = ""
    setup: str = ""

    def files(self, *, swapped=False):
        step = f".map({self.function})"
        steps = [self.between, self.batch, step] if swapped else [step, self.between, self.batch]
        lines = [
            self.setup,
            f"dataset = {SOURCES[self.source]}",
            f"dataset = dataset{''.join(steps)}{self.after}",
            "print(list(dataset))",
        ]
        return {MAIN: HEAD + "\n".join(lines) + "\n"}

    @property
    def label(self):
        return f"{self.source}: {self.function} {self.between}{self.after} {self.setup[-12:]}"


def _on(source, *bodies, **options):
    return [Pipeline(source, f"lambda x: {body}", **options) for body in bodies]


SAME = [
    *_on("numbers", "x * 2 + 1", "x % 3 == 0", "tf.one_hot(x, 12)", "tf.cast(x, tf.float16)"),
    *_on("rows", "tf.exp(-x)", "tf.nn.softmax(x)", "tf.reduce_sum(x, axis=-1)", "x[..., 0]"),
    *_on("rows", "tf.expand_dims(x, -1)", "tf.where(x > 1, x, 0)", "tf.clip_by_value(x, 1, 2)"),
    *_on("rows", "tf.argmax(x, -1)", "tf.concat([x, x], -1)", "{'a': x / 2, 'b': (x, -x)}"),
    *_on("images", "tf.image.convert_image_dtype(x, tf.float32)", "x[..., tf.newaxis]"),
    *_on("images", "tf.image.per_image_standardization(x)"),
    *_on("too bright", "tf.image.convert_image_dtype(x, tf.uint8, saturate=True)"),
    *_on("words", "tf.strings.lower(x)", "tf.strings.to_hash_bucket_fast(x, 7)"),
    *_on("words", "table.lookup(x)", setup=TABLE),
    *_on("rows", "layer(x)", setup="layer = tf.keras.layers.Rescaling(1 / 255)"),
    *_on("dicts", "{name: tf.cast(column, tf.float32) for name, column in x.items()}"),
    Pipeline("pairs", "lambda x, y: (x / 2, tf.cast(y, tf.int32))"),
    Pipeline("rows", "tf.sqrt"),
    *_on("rows", *(f"tf.{name}(x{TWIN_ARGUMENTS.get(name[10:], '')})" for name in KERAS_TWINS)),
    *_on("images", "tf.image.resize(x, [3, 5])", "tf.image.resize(x, [1, 2], 'nearest', True)"),
    *(
        Pipeline("numbers", "lambda x: x * x", between)
        for between in ".shuffle(5,seed=1) .repeat(2) .take(7) .skip(2) .shard(2,1)".split()
    ),
    Pipeline("numbers", "lambda x: x * x", ".prefetch(2)"),
]

DIFFERENT = [
    # Other values.
    *_on("rows", "tf.reduce_sum(x)", "tf.reduce_max(x, axis=0)", "x[0]", "tf.math.l2_normalize(x)"),
    *_on("rows", "(x - tf.reduce_mean(x)) / tf.math.reduce_std(x)", "tf.cumsum(x)"),
    *_on("rows", "x - tf.numpy_function(np.mean, [x], tf.float64)"),
    *_on("rows", "x - tf.reduce_mean(x, axis=-1)", "tf.nn.softmax(x, axis=0)"),
    Pipeline("pairs", "lambda x, y: x * y"),
    Pipeline("pairs", "lambda *parts: parts[0] * parts[1]"),
    Pipeline("pairs", "tf.multiply"),
    Pipeline("pairs", "lambda x, y: tf.keras.ops.multiply(x, y)"),
    # Another shape or type.
    *_on("rows", "tf.reshape(x, [-1])", "x[:-1]", "tf.expand_dims(x, 0)", "tf.transpose(x)"),
    *_on("rows", "(x * 2, 1.0)", "(x * 2, tf.ones([]))", "[x * 2, [x, x]]", "tf.stack([x, x])"),
    *_on("floats", "x + [1.0, 2.0, 3.0]", "x + np.arange(3.0)", "x + tf.ones(3, tf.float64)"),
    *_on("words", "tf.strings.split(x)"),
    # An op stacks a tuple along the first axis.
    Pipeline("nested", "lambda pair, y: (tf.cast(pair, tf.float32), y)"),
    Pipeline("nested by a map", "lambda pair, y: (tf.cast(pair, tf.float32), y)"),
    Pipeline("columns", "lambda *parts: tf.cast(parts, tf.float32)"),
    Pipeline("columns", "lambda a, b: tf.cast((a, b), tf.float32)"),
    *_on("dicts", "tf.cast(tuple(x.values()), tf.float32)"),
    # Less random.
    *_on("images", "tf.image.random_brightness(x, 0.5)", "tf.image.random_hue(x, 0.5)", setup=SEED),
    *_on("images", "tf.image.random_contrast(x, 0.1, 2)", setup=SEED),
    *_on("images", "tf.image.random_saturation(x, 0.1, 2)", setup=SEED),
    *_on("floats", "x + tf.random.uniform([], dtype=tf.float64)", setup=SEED),
    # Errors.
    *_on("jpegs", "tf.io.decode_jpeg(x)"),
    *_on("paths", "tf.strings.length(tf.io.read_file(x)) > 0"),
    *_on("images", "tf.image.random_crop(x, [2, 4, 3])", "tf.reshape(x, [24])"),
    *_on("numbers", "x if x > 3 else -x"),
    *_on("uneven", "tf.reduce_sum(x, axis=-1)", "x[..., 0]"),
    *_on("uneven images", "tf.image.resize(x, [2, 2])"),
    # Exceptions to what is otherwise the same.
    *_on("id rows", "tf.one_hot(x, 4, axis=0)", "tf.one_hot(x, 4, 1, 0, 1)"),
    *_on("id rows", "x * tf.size(x, tf.int64)", "x * tf.shape(x, tf.int64)[0] * x.shape.rank"),
    *_on("images", "x // x.shape[1]"),
    *_on("words", "layer([x])", setup=LOOKUP.format("multi_hot")),
    *_on("words", "layer(x)", setup=LOOKUP.format("count")),
    *_on("words", "layer(x)", setup=LOOKUP.format("one_hot")),
    *_on("ragged", "x[..., 0]", "tf.reduce_sum(x, axis=-1) * x[..., 0]"),
    *_on("videos", "tf.image.resize(x, [2, 2])", "tf.image.flip_left_right(x)"),
    Pipeline("uneven pairs", "lambda x, y: y * 2"),
    # Other steps.
    *_on("numbers", "x + 1", between='.cache("cached")', setup=STALE_CACHE),
    *_on("numbers", "x + 1", between=".filter(lambda x: x % 3 == 0)"),
    *_on("numbers", "x + 1", between=".enumerate().map(lambda at, x: at * x)"),
    *_on("uneven", "x + 1", batch=".padded_batch(3)"),
    *_on("numerals", "tf.strings.to_number(x)", between=".ignore_errors()"),
    *_on("numerals", "tf.strings.to_number(x)", between=".take(6)", after=".ignore_errors()"),
]

DIFFERENT_ON_SOME_MACHINES = [
    # A batch is long enough for vector instructions, which saturate where scalar ones wrap.
    *_on("too large", "tf.cast(x, tf.uint8)", "tf.cast(x, tf.int8)", 'tf.cast(x * 300, "int16")'),
    *_on("too bright", "tf.image.convert_image_dtype(x, tf.uint8)"),
]

SAME_VALUES_BUT_WRONG = [
    # The map would run again in each epoch.
    *_on("numbers", "x + 1", between=".cache()"),
]
