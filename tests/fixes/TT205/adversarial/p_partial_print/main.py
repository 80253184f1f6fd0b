"""TT205: AutoGraph makes a print under another name run for each element."""
import tensorflow as tf

import functools, time
log = functools.partial(print, flush=True)
def load(x):
    log("loading", x)
    return x * 2
ds = tf.data.Dataset.range(6).map(load).batch(1)
for b in ds:
    time.sleep(0.1)
    print(b, flush=True)
