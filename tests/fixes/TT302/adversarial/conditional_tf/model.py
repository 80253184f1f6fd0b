import tensorflow as tf
values = tf.constant([1.0, 2.0])
@tf.function
def weigh(losses, weight):
    return losses * weight
