import tensorflow as tf


def halved(batch, times):
    return halved(batch / 2, times - 1) if times else batch


@tf.function
def shrink(batch, times):
    return halved(batch, times)


for step in range(6):
    print(shrink(tf.ones(2), step))
