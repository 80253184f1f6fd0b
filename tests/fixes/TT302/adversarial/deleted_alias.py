import tensorflow as tf
@tf.function
def weigh(losses, weight):
    return losses * weight
losses = tf.constant([1.0, 2.0])
del tf
for step in range(6):
    print(weigh(losses, step / 5))
