"""The functions of `keras.backend` that add a node on each call in graph mode."""

from tensortune.checker.frameworks.tensorflow.catalogue import Op
from tensortune.checker.frameworks.tensorflow.tf_api import api_name
from tensortune.checker.semantic.stdlib import words

PURE = words(
    "abs all any arange argmax argmin batch_dot batch_flatten batch_normalization bias_add "
    "binary_crossentropy cast categorical_crossentropy clip concatenate constant conv1d conv2d "
    "conv2d_transpose conv3d cos ctc_batch_cost ctc_decode cumprod cumsum depthwise_conv2d dot elu "
    "equal exp expand_dims flatten gather gradients greater greater_equal hard_sigmoid in_top_k "
    "l2_normalize less less_equal log max maximum mean min minimum not_equal one_hot ones_like "
    "permute_dimensions pool2d pool3d pow prod relu repeat repeat_elements reshape resize_images "
    "reverse round shape sigmoid sign sin softmax softplus softsign "
    "sparse_categorical_crossentropy spatial_2d_padding sqrt square squeeze stack std "
    "stop_gradient sum tanh temporal_padding tile transpose var zeros_like"
)
RANDOM = words("dropout random_bernoulli random_normal random_uniform truncated_normal")
DISTINCT = words(
    "eye ones zeros placeholder variable random_normal_variable random_uniform_variable function"
)
STATEFUL = words("update update_add update_sub moving_average_update")
OPS = PURE | RANDOM | DISTINCT | STATEFUL
RUNS = words("eval get_value batch_get_value")
MODEL_RUNS = words("predict predict_on_batch train_on_batch test_on_batch fit evaluate")
"""These run Keras's session, and add nothing themselves."""
GRAPH_MODE_SWITCHES = words("disable_eager_execution disable_v2_behavior")
SESSION_FUNCTIONS = words("get_session set_session")
"""Only the Keras of TensorFlow 1 has these, but for `compat.v1` and private modules."""


def function_of(qualified: str) -> str | None:
    """Return the last word of a full name, if that is in `keras.backend`."""
    module, _, name = (api_name(qualified) or "").rpartition(".")
    return name if module in ("keras.backend", "keras.backend.tensorflow_backend") else None


def backend_op(qualified: str) -> Op | None:
    """Return the op that a function of `keras.backend` builds, as `find_op` does for others."""
    name = function_of(qualified)
    if name is None or name not in OPS:
        return None
    return Op(
        f"keras.backend.{name}",
        stateful=name not in PURE,
        random=name in RANDOM,
        distinct=name in DISTINCT,
        constant=name in ("constant", "arange"),
        several=name in ("gradients", "ctc_decode"),
    )
