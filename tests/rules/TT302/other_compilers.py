"""Other libraries' decorators, and a local `function`, are not `tf.function`."""

import jax
import numba
import tensorflow as tf


def function(body):
    return body


@function
def local(n): ...
@jax.jit
def jitted(n): ...
@numba.njit
def native(n): ...
@tf.custom_gradient
def custom(n): ...


for n in range(100):
    print(local(n), jitted(n), native(n), custom(n))
