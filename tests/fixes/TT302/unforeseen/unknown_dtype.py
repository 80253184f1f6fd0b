import tensorflow as tf


@tf.function
def shift(batch, offset):
    return batch + offset


for step, batch in enumerate(tf.data.Dataset.range(6)):
    print(shift(batch, step))
