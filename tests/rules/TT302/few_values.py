"""Values from a small set are each traced once."""

import random
import tensorflow as tf


@tf.function
def step(value): ...


for n in range(1000):
    step(n > 10)  # expect: TT302 dismissed
    step(n % 3)  # expect: TT302 dismissed
    step("warm" if n < 10 else "hot")  # expect: TT302 dismissed
    step(min(n, 2))
    step(n & 1)
    step(int(n > 10))
    step(random.choice(["left", "right"]))
    step(random.randint(0, 3))
    step(n % 50)  # expect: TT302
    for axis in (0, 1, 2):
        step(axis)  # expect: TT302 dismissed
