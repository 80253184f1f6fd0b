"""NumPy scalars share a trace, but some NumPy calls return Python's own."""

import numpy as np
import tensorflow as tf


@tf.function
def step(value): ...


rates = np.linspace(0, 1, 100)
for rate in rates:
    step(rate)
    step(rate * 2 + 1)
    step(float(rate))  # expect: TT302
    step(rate.item())  # expect: TT302
for n in range(100):
    step(rates[n])
    step(np.float32(n))
    step(np.random.rand(4))
    step(np.random.uniform(size=3))
    step(np.random.uniform(0, 1, 3))
    step(np.random.randint(0, 1000, 8))
    step(np.random.rand())  # expect: TT302
