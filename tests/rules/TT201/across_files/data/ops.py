"""The element-wise work."""

from tensorflow import cast, float32

SCALE = 1 / 255


def to_unit(x):
    return cast(x, float32) * SCALE
