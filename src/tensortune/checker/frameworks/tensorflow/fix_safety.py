"""Tables of the properties of ops that a fix may rely on. An unlisted op makes it unsafe."""

from functools import cache

from tensortune.checker.frameworks.tensorflow.catalogue import Op, canonical_name
from tensortune.checker.semantic.stdlib import words

SEED_POSITIONS = {
    **dict.fromkeys(words("image.random_flip_left_right image.random_flip_up_down"), 1),
    **dict.fromkeys(words("image.random_brightness image.random_crop image.random_hue"), 2),
    **dict.fromkeys(words("random_contrast random_jpeg_quality random_saturation", "image."), 3),
    **dict.fromkeys(words("uniform normal truncated_normal", "random."), 4),
    "random.shuffle": 1,
}
COLLECTING_PACKAGES = tuple(words("losses. contrib. layers. train. metrics. summary. raw_ops."))
"""In graph mode, their functions also add to collections."""

_NUMERIC = """abs acos asin atan ceil cos cosh erf exp expm1 floor is_finite is_inf is_nan log log1p
    log_sigmoid logical_not negative reciprocal rint round rsqrt sigmoid sign sin sinh sqrt square
    tan tanh nn.elu nn.gelu nn.leaky_relu nn.relu nn.relu6 nn.selu nn.silu nn.softplus"""
_COMPARING = "equal greater greater_equal less less_equal not_equal"
NEVER_FAILS = words(
    f"""{_NUMERIC} cast image.convert_image_dtype add subtract multiply maximum minimum
    clip_by_value one_hot"""
)
"""No value makes these raise an error."""
_SELECTING = """abs clip_by_value concat expand_dims identity maximum minimum negative nn.leaky_relu
    nn.relu nn.relu6 reduce_max reduce_min squeeze stack stop_gradient image.flip_left_right
    image.flip_up_down image.grayscale_to_rgb image.rot90 image.transpose"""
SUMS, PRODUCTS = words("add subtract"), words("div divide multiply realdiv truediv")
EXACT = (SUMS | PRODUCTS) | words(
    f"""{_SELECTING} {_COMPARING} argmax argmin argsort cast ceil floor floor_div floordiv is_finite
    is_inf is_nan logical_and logical_not logical_or logical_xor math.count_nonzero mod one_hot
    reduce_all reduce_any reduce_join rint round saturate_cast sign sort square as_string substr
    to_double to_float to_int32 to_int64 where image.adjust_brightness image.convert_image_dtype
    image.resize"""
)
EXACT_PREFIXES = ("bitwise.", "decode_", "encode_", "io.parse_", "parse_", "regex_", "string")
"""More exact ops. The last bit of any other op may depend on the length of its tensor."""
KEEPS_PRECISION = PRODUCTS | words(f"{_SELECTING} rsqrt sqrt square")
"""A change in the last bit stays one. `floor` makes a step of it, and a sum may cancel the rest."""
KEEPS_SHAPE = words(
    f"""{_NUMERIC} identity stop_gradient nn.softmax nn.log_softmax cumsum cumprod sort
    image.convert_image_dtype image.per_image_standardization image.flip_left_right
    image.flip_up_down strings.lower strings.upper strings.strip strings.length strings.to_number
    strings.to_hash_bucket_fast"""
)
GIVES_NEW_MEMORY = words(
    f"""{_COMPARING} exp log log1p sqrt rsqrt square sigmoid tanh sin cos negative nn.relu
    nn.softmax add subtract multiply divide pow maximum minimum matmul argmax argmin one_hot
    zeros ones fill eye range zeros_like ones_like random.uniform random.normal"""
)
"""Any other op may return an operand as it is, or share its memory."""
GIVES_DENSE = words(
    """constant convert_to_tensor zeros ones fill eye range linspace random.uniform random.normal
    matmul reshape transpose tile pad slice gather shape size io.read_file io.decode_jpeg
    io.decode_png io.encode_png io.encode_jpeg image.random_crop"""
)
"""Given dense tensors. So do all the ops that work on a batch."""
NOT_ONE_TO_ONE = words(
    "bitcast io.decode_csv split unstack repeat roll norm image.adjust_gamma ones_like zeros_like"
)
"""`adjust_gamma` makes NaN of a negative int, and converts that by the length of its tensor.

The last two give a constant only for a static shape, and TensorFlow rewrites arithmetic around one.
"""
CONVERSIONS = words("cast saturate_cast image.convert_image_dtype")
WIDE_DTYPES = words("bool bfloat16 float16 half float32 float64 double int32 int64")
"""Converting a float that is out of a narrower integer's range wraps or saturates, by size."""
KEEPS_LENGTHS = words("expand_dims one_hot nn.softmax nn.log_softmax squeeze sort argsort")
"""Of the ops that take an axis, those whose result still shows that lengths differ."""
SCALAR_SOURCES = (".range", ".list_files", "TextLineDataset", "RecordDataset")
"""How the names end of the sources whose elements are one number or string."""
DENSE_SOURCES = (*SCALAR_SOURCES, "_from_directory")

DTYPES = WIDE_DTYPES | words("int8 int16 uint8 uint16 uint32 uint64 string complex64 complex128")
DTYPE_POSITIONS = {
    **dict.fromkeys(words("ones zeros ones_like zeros_like cast constant convert_to_tensor"), 1),
    **dict.fromkeys(words("array asarray"), 1),
    **dict.fromkeys(words("uniform normal truncated_normal"), 3),
    "astype": 0,
}
FLOAT_BY_DEFAULT = words("ones zeros eye uniform normal truncated_normal rand randn")
KEEPS_DTYPE = words(
    "Variable constant convert_to_tensor array asarray identity reshape transpose square sqrt exp "
    "tanh sigmoid relu matmul reduce_sum reduce_mean reduce_max ones_like zeros_like"
)
OPS_KEEP_DTYPE = words(
    """identity reshape transpose expand_dims negative square sqrt exp tanh sigmoid nn.relu
    nn.softmax matmul reduce_sum reduce_mean reduce_max add subtract multiply maximum minimum"""
)
"""The result has the dtype of the first operand, if that is a tensor."""
NUMPY_KEEPS_DTYPE = words("array asarray reshape transpose ones_like zeros_like")


@cache
def _canonical(names: frozenset[str]) -> frozenset[str]:
    return frozenset(map(canonical_name, names))


def is_among(op: Op, names: frozenset[str]) -> bool:
    """Whether an op is in a table, under any of its aliases."""
    return op.name in _canonical(names)


def seed_position(op: Op) -> int | None:
    """Return where a random op takes its `seed`, if that is known."""
    positions = (at for name, at in SEED_POSITIONS.items() if canonical_name(name) == op.name)
    return next(positions, None)
