"""An outer decorator converts the arguments before the compiled function sees them."""

import functools
import tensorflow as tf


def as_tensors(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*[tf.convert_to_tensor(arg) for arg in args])

    return wrapper


@as_tensors
@tf.function
def step(n): ...


for n in range(100):
    step(n)
