"""TT202: a print under another name runs for each element, now ahead of take."""
import tensorflow as tf

import functools
log = functools.partial(print, flush=True)
def load(x):
    log("loading", x)
    return tf.image.resize(tf.ones([2, 2, 1]) * tf.cast(x, tf.float32), (1, 1))
ds = tf.data.Dataset.range(50).map(load).take(3)
print(list(ds))
