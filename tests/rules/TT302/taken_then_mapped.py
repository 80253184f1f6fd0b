"""`take` bounds the passes through later steps."""
import tensorflow as tf



@tf.function
def step(x, k):
    return x * k


d = tf.data.Dataset.range(100).take(3).map(lambda x: x)
for i, x in enumerate(d):
    step(x, i)
