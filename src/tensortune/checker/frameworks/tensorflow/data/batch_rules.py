"""What an op does when its data argument gains a leading batch axis."""

from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow.catalogue import Op, canonical_name
from tensortune.checker.semantic.stdlib import words


class OnBatch(Enum):
    """How an op's result on a batch relates to its results on the single elements."""

    SAME = auto()
    """Unary in its first argument; the other arguments are settings."""
    BROADCASTS = auto()
    """Element-wise over all its tensor arguments."""
    SAME_ON_LAST_AXES = auto()
    """The same only if its axis argument is negative."""
    NEEDS_EQUAL_SHAPES = auto()
    """The same if all elements already have one shape."""
    PARSES_RECORD = auto()
    """Parses one record, and has a twin that parses a batch."""
    ACCEPTS_RECORDS = auto()
    """Parses one record or a batch of them."""
    DIFFERS = auto()
    """Silently gives other values, another shape or less randomness."""
    FAILS = auto()
    """Raises an error."""


class Batching(NamedTuple):
    """An op's measured behaviour on a batch, and where it takes its axis."""

    effect: OnBatch
    axis_position: int | None = None
    """Zero-based position of `axis`, which old code also calls `dim` or `reduction_indices`."""
    last_axis_by_default: bool = False


def _on_last_axes(axis_position: int, *, by_default: bool = False) -> Batching:
    return Batching(OnBatch.SAME_ON_LAST_AXES, axis_position, by_default)


_NAMES_BY_BEHAVIOUR = {
    Batching(OnBatch.SAME): """
        bitcast cast dtypes.saturate_cast to_double to_float to_int32 to_int64
        identity ones_like stop_gradient zeros_like
        abs acos asin atan ceil cos cosh erf exp expm1 floor imag is_finite is_inf is_nan log log1p
        log_sigmoid logical_not negative real reciprocal rint round rsqrt sigmoid sign sin sinh
        sqrt square tan tanh bitwise.invert
        nn.elu nn.gelu nn.leaky_relu nn.relu nn.relu6 nn.selu nn.silu nn.softplus nn.softsign
        image.adjust_brightness image.adjust_contrast image.adjust_gamma image.adjust_hue
        image.adjust_saturation image.convert_image_dtype image.flip_left_right image.flip_up_down
        image.grayscale_to_rgb image.hsv_to_rgb image.per_image_standardization
        image.random_flip_left_right image.random_flip_up_down image.rgb_to_grayscale
        image.rgb_to_hsv image.rgb_to_yiq image.rgb_to_yuv image.rot90 image.transpose
        image.yiq_to_rgb image.yuv_to_rgb
        io.decode_base64 io.decode_compressed io.decode_csv io.encode_base64
        strings.as_string strings.length strings.lower strings.regex_full_match
        strings.regex_replace strings.strip strings.substr strings.to_hash_bucket
        strings.to_hash_bucket_fast strings.to_hash_bucket_strong
        strings.to_number strings.upper substr
    """,
    Batching(OnBatch.BROADCASTS): """
        add atan2 clip_by_value complex div divide floor_div floordiv math.divide_no_nan
        math.multiply_no_nan math.xlogy maximum minimum mod multiply pow realdiv squared_difference
        subtract truediv truncatediv truncatemod
        equal greater greater_equal less less_equal not_equal where
        logical_and logical_or logical_xor
        bitwise.bitwise_and bitwise.bitwise_or bitwise.bitwise_xor bitwise.left_shift
        bitwise.right_shift
    """,
    _on_last_axes(1): """
        argmax argmin concat cumprod cumsum expand_dims math.count_nonzero math.l2_normalize
        math.reduce_std math.reduce_variance reduce_all reduce_any reduce_logsumexp reduce_max
        reduce_mean reduce_min reduce_prod reduce_sum reverse squeeze stack strings.reduce_join
    """,
    _on_last_axes(2): "norm repeat roll split unstack",
    _on_last_axes(1, by_default=True): "argsort nn.log_softmax nn.softmax sort",
    _on_last_axes(4, by_default=True): "one_hot",
    Batching(OnBatch.NEEDS_EQUAL_SHAPES): """
        image.central_crop image.crop_to_bounding_box image.pad_to_bounding_box image.resize
        image.resize_image_with_pad image.resize_with_crop_or_pad image.resize_with_pad
        io.decode_raw nn.top_k signal.mfccs_from_log_mel_spectrograms signal.rfft signal.stft
    """,
    Batching(OnBatch.PARSES_RECORD): "io.parse_single_example",
    Batching(OnBatch.ACCEPTS_RECORDS): "io.parse_example",
    Batching(OnBatch.DIFFERS): """
        boolean_mask clip_by_norm io.serialize_tensor nn.l2_loss rank reshape sequence_mask shape
        size strided_slice strings.bytes_split strings.split strings.unicode_split transpose
    """,
    Batching(OnBatch.FAILS): """
        audio.decode_wav ensure_shape image.adjust_jpeg_quality image.random_crop
        image.random_jpeg_quality image.resize_area image.resize_bicubic image.resize_bilinear
        image.resize_nearest_neighbor image.stateless_random_crop io.decode_and_crop_jpeg
        io.decode_bmp io.decode_gif io.decode_image io.decode_jpeg io.decode_png
        io.extract_jpeg_shape io.parse_single_sequence_example io.parse_tensor io.read_file pad
        slice tile unique
    """,
}

MEASURED = {
    name: batching for batching, names in _NAMES_BY_BEHAVIOUR.items() for name in names.split()
}

_KERAS_ENTRIES = """
    cast abs ceil cos exp floor negative sigmoid sign sin sqrt square tanh
    log=math.log log1p=math.log1p relu=nn.relu
    add subtract multiply divide maximum minimum power=pow clip=clip_by_value
"""
KERAS_TWINS = {
    f"keras.ops.{name}": f"tensorflow.{twin or name}"
    for name, _, twin in (entry.partition("=") for entry in _KERAS_ENTRIES.split())
}
"""Element-wise ops of Keras 3, and the op that takes the same arguments in the same order."""
BUNDLED_IMAGE_RANKS = {
    f"keras.datasets.{name}.load_data": rank
    for name, rank in {"mnist": 3, "fashion_mnist": 3, "cifar10": 4, "cifar100": 4}.items()
}
ONE_SHAPE_DATASETS = words("mnist fashion_mnist kmnist emnist cifar10 cifar100 svhn_cropped iris")
"""Of TensorFlow Datasets, those in which each feature has one shape."""
IMAGE_RANK = 3
"""The ops of `tf.image` take one axis more, and no further one."""
SHAPED_ARRAYS = words("zeros ones full empty")
"""In NumPy and TensorFlow, these take the shape first."""


def on_batch(op: Op) -> Batching | None:
    """Return how an op behaves on a batch; None if that has not been measured."""
    # A random op draws once a call, so a batch would share what each element drew for itself.
    unlisted = Batching(OnBatch.DIFFERS) if op.random else None
    return _by_op_name().get(op.name, unlisted)


@cache
def _by_op_name() -> dict[str, Batching]:
    return {canonical_name(name): batching for name, batching in MEASURED.items()}


def effect_on_batch(op: Op) -> OnBatch | None:
    """Return the `effect` of `on_batch`, for callers that need no axis."""
    known = on_batch(op)
    return known.effect if known else None
