"""A module's counter is advanced by the function that the loop calls."""

import tensorflow as tf

seen = 0


@tf.function
def log(step): ...
def record():
    global seen
    seen += 1
    log(seen)  # expect: TT302


for _ in range(100):
    record()
