import tensorflow as tf


@tf.function
def scale(batch, factor):
    return batch * factor


for step, batch in enumerate(tf.data.Dataset.from_tensor_slices(tf.linspace(0.0, 5.0, 6))):
    print(scale(batch, step / 2))
