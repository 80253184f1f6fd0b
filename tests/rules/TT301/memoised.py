"""A function made on first use and kept is traced once."""

import functools
import tensorflow as tf

_step = None
_cache = {}


def square(x):
    return x * x


@functools.lru_cache
def cached():
    return tf.function(square)  # expect: TT301 dismissed


def from_global():
    global _step
    if _step is None:
        _step = tf.function(square)  # expect: TT301 dismissed
    return _step


def from_dict(key):
    if key not in _cache:
        _cache[key] = tf.function(square)  # expect: TT301 dismissed
    return _cache[key]


def from_get(key):
    step = _cache.get(key)
    if step is None:
        step = _cache[key] = tf.function(square)  # expect: TT301 dismissed
    return step


def from_handler(key):
    try:
        return _cache[key]
    except KeyError:
        _cache[key] = tf.function(square)  # expect: TT301 dismissed
        return _cache[key]


x = tf.ones([2])
for _ in range(100):
    print(cached()(x), from_global()(x), from_dict("a")(x), from_get("b")(x), from_handler("c")(x))
