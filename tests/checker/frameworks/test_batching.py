"""Check each batching entry by calling the op on elements and on the stacked batch."""

import importlib
import inspect
import struct
import zlib
from operator import attrgetter

import pytest

from tensortune.checker.frameworks.tensorflow.catalogue import find_op
from tensortune.checker.frameworks.tensorflow.data.batch_rules import MEASURED, OnBatch, on_batch
from tensortune.checker.frameworks.tensorflow.data.op_costs import (
    HEAVY_WORK,
    heavy_work,
    is_python_callback,
)

pytestmark = pytest.mark.framework

# Unlike any other dimension, so that a mixed-up axis cannot pass by coincidence.
BATCH = 7
RANDOM_FLIPS = {
    "image.random_flip_left_right": "image.flip_left_right",
    "image.random_flip_up_down": "image.flip_up_down",
}

# The kind of element that an op takes, where that is not a float image.
ELEMENT_KINDS = {
    "boolean": "logical_and logical_not logical_or logical_xor reduce_all reduce_any",
    "integer": """bitwise.bitwise_and bitwise.bitwise_or bitwise.bitwise_xor bitwise.invert
        bitwise.left_shift bitwise.right_shift math.count_nonzero one_hot truncatediv""",
    "complex": "imag real",
    "grey image": "image.grayscale_to_rgb squeeze",
    "image stack": """image.resize_area image.resize_bicubic image.resize_bilinear
        image.resize_nearest_neighbor""",
    "vector": "signal.rfft signal.stft unique",
    "length": "sequence_mask",
    "text": """io.decode_raw io.encode_base64 strings.bytes_split strings.length strings.lower
        strings.regex_full_match strings.regex_replace strings.split strings.strip strings.substr
        strings.to_hash_bucket strings.to_hash_bucket_fast strings.to_hash_bucket_strong
        strings.unicode_split strings.upper substr""",
    "numeral": "io.decode_csv strings.to_number",
    "numerals": "strings.reduce_join",
    "base64": "io.decode_base64",
    "compressed": "io.decode_compressed",
    "jpeg": "io.decode_and_crop_jpeg io.decode_image io.decode_jpeg io.extract_jpeg_shape",
    "png": "io.decode_png",
    "bmp": "io.decode_bmp",
    "gif": "io.decode_gif",
    "wav": "audio.decode_wav",
    "path": "io.read_file",
    "tensor": "io.parse_tensor",
    "record": "io.parse_example io.parse_single_example",
    "sequence record": "io.parse_single_sequence_example",
}
KIND_OF = {name: kind for kind, names in ELEMENT_KINDS.items() for name in names.split()}

# The arguments that follow the element.
SETTINGS = {
    "bitcast": ("uint8",),
    "cast": ("float64",),
    "clip_by_norm": (1.0,),
    "dtypes.saturate_cast": ("uint8",),
    "ensure_shape": ([4, 6, 3],),
    "image.adjust_brightness": (0.2,),
    "image.adjust_contrast": (1.5,),
    "image.adjust_gamma": (2.0,),
    "image.adjust_hue": (0.2,),
    "image.adjust_jpeg_quality": (50,),
    "image.adjust_saturation": (0.5,),
    "image.central_crop": (0.5,),
    "image.convert_image_dtype": ("uint8",),
    "image.crop_to_bounding_box": (1, 1, 2, 2),
    "image.pad_to_bounding_box": (1, 1, 8, 8),
    "image.random_crop": ([2, 2, 3],),
    "image.random_jpeg_quality": (10, 90),
    "image.resize": ([5, 5],),
    "image.resize_area": ([5, 5],),
    "image.resize_bicubic": ([5, 5],),
    "image.resize_bilinear": ([5, 5],),
    "image.resize_image_with_pad": (5, 5),
    "image.resize_nearest_neighbor": ([5, 5],),
    "image.resize_with_crop_or_pad": (5, 5),
    "image.resize_with_pad": (5, 5),
    "image.stateless_random_crop": ([2, 2, 3], [1, 2]),
    "io.decode_and_crop_jpeg": ([0, 0, 2, 2],),
    "io.decode_compressed": ("ZLIB",),
    "io.decode_csv": ([0.0],),
    "io.decode_raw": ("uint8",),
    "io.parse_tensor": ("float32",),
    "nn.top_k": (2,),
    "one_hot": (5,),
    "pad": ([[1, 1], [1, 1], [0, 0]],),
    "repeat": (2,),
    "reshape": ([-1],),
    "roll": (1,),
    "signal.stft": (8, 4),
    "slice": ([0, 0, 0], [2, 2, 3]),
    "split": (3,),
    "strided_slice": ([0], [2]),
    "strings.regex_full_match": (".*[12].*",),
    "strings.regex_replace": ("[a-e]", "_"),
    "strings.substr": (1, 6),
    "strings.to_hash_bucket": (100,),
    "strings.to_hash_bucket_fast": (100,),
    "strings.to_hash_bucket_strong": (100, [1, 2]),
    "strings.unicode_split": ("UTF-8",),
    "substr": (1, 6),
    "tile": ([2, 1, 1],),
}

ONE_PIXEL_BMP = (
    struct.pack("<2sI4xI", b"BM", 58, 54) + struct.pack("<IiiHH24x", 40, 1, 1, 1, 24) + bytes(4)
)
ONE_PIXEL_GIF = (
    struct.pack("<6sHHB2x", b"GIF89a", 1, 1, 0x80)
    + bytes(6)
    + struct.pack("<c4xHHx", b",", 1, 1)
    + b"\x02\x02\x44\x01\x00;"
)


def names_with(*effects):
    return [name for name, batching in MEASURED.items() if batching.effect in effects]


def op_named(name):
    return find_op(f"tensorflow.{name}")


@pytest.fixture(scope="module")
def tf():
    return importlib.import_module("tensorflow")


@pytest.fixture(scope="module")
def batches(tf):
    """A batch of each kind of element."""
    images = tf.random.stateless_uniform([BATCH, 4, 6, 3], [1, 2], 0.1, 0.9)
    pixels = tf.image.convert_image_dtype(images, tf.uint8)
    vectors = tf.reshape(images, [BATCH, -1])
    texts = [f" Item {index} ".encode() for index in range(BATCH)]

    def features(index):
        value = tf.train.Feature(int64_list=tf.train.Int64List(value=[index, 1]))
        return tf.train.Features(feature={"pair": value})

    records = [tf.train.Example(features=features(index)) for index in range(BATCH)]
    sequences = [tf.train.SequenceExample(context=features(index)) for index in range(BATCH)]
    found = {
        "image": images,
        "boolean": images > 0.5,
        "integer": tf.cast(images * 5, tf.int32) + 1,
        "complex": tf.complex(images, 1 - images),
        "grey image": images[..., :1],
        "image stack": images[:, None],
        "vector": vectors,
        "length": tf.range(BATCH),
        "text": texts,
        "numeral": tf.strings.as_string(vectors[:, 0]),
        "numerals": tf.strings.as_string(images),
        "base64": tf.io.encode_base64(texts),
        "compressed": [zlib.compress(text) for text in texts],
        "jpeg": [tf.io.encode_jpeg(image) for image in pixels],
        "png": [tf.io.encode_png(image) for image in pixels],
        "bmp": [ONE_PIXEL_BMP] * BATCH,
        "gif": [ONE_PIXEL_GIF] * BATCH,
        "wav": [tf.audio.encode_wav(vector[:, None], 8000) for vector in vectors],
        "path": [__file__] * BATCH,
        "tensor": [tf.io.serialize_tensor(image) for image in images],
        "record": [record.SerializeToString() for record in records],
        "sequence record": [record.SerializeToString() for record in sequences],
    }
    return {kind: tf.convert_to_tensor(batch) for kind, batch in found.items()}


@pytest.fixture
def batch(batches, name):
    return batches[KIND_OF.get(name, "image")]


def versions_of(tf, name):
    """The functions that 2.x and 1.x export under this name."""
    package, _, member = name.rpartition(".")
    packages = [attrgetter(package)(root) if package else root for root in (tf, tf.compat.v1)]
    functions = [getattr(each, member) for each in packages if hasattr(each, member)]
    assert functions
    return list(dict.fromkeys(functions))


def applied(tf, name, function, **keywords):
    """The op as a function of the element alone."""
    if name in ("concat", "stack"):
        return lambda x: function([x, 1 - x], **keywords)
    if name == "boolean_mask":
        return lambda x: function(x, x > 0.5)
    if KIND_OF.get(name, "").endswith("record"):
        return lambda x: function(x, {"pair": tf.io.FixedLenFeature([2], tf.int64)})
    return lambda x: function(x, *SETTINGS.get(name, ()), **keywords)


def agree(tf, element_results, batch_result):
    """Whether the batch result holds just the element results, in dense tensors."""
    rows = [tf.nest.flatten(result) for result in element_results]
    for position, whole in enumerate(tf.nest.flatten(batch_result)):
        parts = [row[position] for row in rows]
        if not isinstance(whole, tf.Tensor):
            return False
        if any(whole.shape != [len(parts), *part.shape] for part in parts):
            return False
        expected = tf.stack(parts).numpy()
        if whole.dtype.is_floating or whole.dtype.is_complex:
            expected = pytest.approx(expected, rel=1e-4, abs=1e-5)
            if whole.numpy() != expected:
                return False
        elif whole.numpy().tolist() != expected.tolist():
            return False
    return True


def commutes_with_batching(tf, transform, *batches):
    elements = zip(*batches, strict=True)
    return agree(tf, [transform(*element) for element in elements], transform(*batches))


def test_table_names_resolve_without_conflict():
    assert [name for name in MEASURED if op_named(name) is None] == []
    assert [name for name in MEASURED if on_batch(op_named(name)) != MEASURED[name]] == []
    for work, names in HEAVY_WORK.items():
        assert {heavy_work(op_named(name)) for name in names.split()} == {work}


def test_unlisted_ops():
    assert on_batch(op_named("matmul")) is None
    assert on_batch(op_named("random.uniform")).effect is OnBatch.DIFFERS
    assert heavy_work(op_named("image.convert_image_dtype")) is None


def test_old_spellings_find_their_entry():
    assert on_batch(op_named("mul")).effect is OnBatch.BROADCASTS
    assert heavy_work(op_named("image.resize_images")) == "transforms images"
    assert is_python_callback(op_named("compat.v1.py_func"))
    assert not is_python_callback(op_named("map_fn"))


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in names_with(OnBatch.SAME, OnBatch.NEEDS_EQUAL_SHAPES)
        if name not in RANDOM_FLIPS
    ],
)
def test_same_on_a_batch(tf, name, batch):
    for function in versions_of(tf, name):
        assert commutes_with_batching(tf, applied(tf, name, function), batch)


@pytest.mark.parametrize("name", RANDOM_FLIPS)
def test_random_flips_draw_for_each_image(tf, name, batch):
    images = tf.repeat(batch[:1], 64, axis=0)
    outcomes = {image.tobytes() for image in attrgetter(name)(tf)(images).numpy()}
    flipped = attrgetter(RANDOM_FLIPS[name])(tf)(batch[0])
    assert outcomes == {batch[0].numpy().tobytes(), flipped.numpy().tobytes()}
    assert on_batch(op_named(name)).effect is OnBatch.SAME


@pytest.mark.parametrize("name", names_with(OnBatch.BROADCASTS))
def test_element_wise_over_all_operands(tf, name, batch):
    other = tf.reverse(batch, [0, 1])
    operands = (batch, other)
    if name == "where":
        operands = (batch > 0.5, batch, other)
    elif name == "clip_by_value":
        operands = (batch, other / 2, other)
    for function in versions_of(tf, name):
        assert commutes_with_batching(tf, function, *operands)


def commutes_on_axis(tf, name, function, batch, axis):
    axis = [axis] if name == "reverse" else axis
    return commutes_with_batching(tf, applied(tf, name, function, axis=axis), batch)


@pytest.mark.parametrize("name", names_with(OnBatch.SAME_ON_LAST_AXES))
def test_same_on_the_last_axis(tf, name, batch):
    batching = MEASURED[name]
    for function in versions_of(tf, name):
        assert list(inspect.signature(function).parameters).index("axis") == batching.axis_position
        assert commutes_on_axis(tf, name, function, batch, -1)
        if batching.last_axis_by_default:
            assert commutes_with_batching(tf, applied(tf, name, function), batch)


# On a batch, squeeze meets an axis that is longer than one and raises.
@pytest.mark.parametrize("name", sorted(set(names_with(OnBatch.SAME_ON_LAST_AXES)) - {"squeeze"}))
def test_differs_on_an_axis_counted_from_the_front(tf, name, batch):
    assert not commutes_on_axis(tf, name, versions_of(tf, name)[0], batch, 2)


@pytest.mark.parametrize("name", names_with(OnBatch.PARSES_RECORD, OnBatch.ACCEPTS_RECORDS))
def test_parse_example_gives_the_batch_of_parsed_records(tf, name, batch):
    parse_one = applied(tf, name, attrgetter(name)(tf))
    parse_all = applied(tf, name, tf.io.parse_example)
    assert agree(tf, [parse_one(record) for record in batch], parse_all(batch))


@pytest.mark.parametrize("name", names_with(OnBatch.DIFFERS))
def test_silently_differs(tf, name, batch):
    assert not commutes_with_batching(tf, applied(tf, name, versions_of(tf, name)[0]), batch)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("image.random_brightness", (0.5,)),
        ("image.random_contrast", (0.5, 1.5)),
        ("image.random_hue", (0.5,)),
        ("image.random_saturation", (0.2, 0.9)),
    ],
)
def test_random_adjustments_share_one_draw(tf, name, settings, batch):
    adjusted = attrgetter(name)(tf)(tf.repeat(batch[:1], BATCH, axis=0), *settings)
    assert agree(tf, [adjusted[0]] * BATCH, adjusted)
    assert on_batch(op_named(name)).effect is OnBatch.DIFFERS


@pytest.mark.parametrize("name", names_with(OnBatch.FAILS, OnBatch.PARSES_RECORD))
def test_takes_an_element_but_not_a_batch(tf, name, batch):
    transform = applied(tf, name, versions_of(tf, name)[0])
    transform(batch[0])
    with pytest.raises((ValueError, tf.errors.OpError)):
        transform(batch)
