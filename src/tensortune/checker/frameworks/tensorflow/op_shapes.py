"""What TensorFlow's ops do to shapes and dtypes, and where they take a tensor for a number."""

from tensortune.checker.frameworks.tensorflow.catalogue import Op
from tensortune.checker.frameworks.tensorflow.data.batch_rules import OnBatch, effect_on_batch
from tensortune.checker.semantic.stdlib import words

ARITHMETIC = words("+ - * / // % **")
COMPARISONS = words("== != < <= > >=")
REDUCTIONS = words("reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_logsumexp norm")
"""Without an axis, these give a scalar."""
NORMALISERS = words("nn.softmax nn.log_softmax math.l2_normalize clip_by_norm cumsum roll reverse")
"""Not element-wise, but the result has the shape and dtype of the first argument."""
NEW_DTYPE = words(
    "cast dtypes.saturate_cast to_double to_float to_int32 to_int64 complex real imag is_finite "
    "is_inf is_nan equal greater greater_equal less less_equal not_equal"
)
"""The element-wise ops whose result does not have the dtype of their operands."""
FROM_SHAPE = words("zeros ones fill random.normal random.uniform random.truncated_normal")
FROM_VALUE = words("constant convert_to_tensor Variable")
VECTORS = words("range linspace")
TENSOR_PARAMETERS = {
    "cast": (0, "x"),
    "convert_to_tensor": (0, "value"),
    "fill": (1, "value"),
    "gather": (1, "indices"),
    "io.read_file": (0, "filename"),
    "nn.dropout": (1, "rate"),
    "one_hot": (0, "indices"),
    "roll": (1, "shift"),
}
"""For an op, the parameter where a tensor does the work of a Python value and keeps all shapes."""
TENSOR_ARRAY_METHODS = words("read write")


def broadcasts(op: Op) -> bool:
    """Whether it is element-wise over all its tensor arguments."""
    return effect_on_batch(op) is OnBatch.BROADCASTS


def is_unary(op: Op) -> bool:
    """Whether it maps each number of its first argument to one number."""
    is_numeric = not op.name.startswith(("image.", "io.", "strings.", "substr", "bitcast"))
    return is_numeric and effect_on_batch(op) is OnBatch.SAME
