"""A counter that moves on a few passes takes few values."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


res = 4
for i in range(100000):
    if i in (1000, 2000):
        res += 1
    step(1.0, res)  # expect: TT302 note
