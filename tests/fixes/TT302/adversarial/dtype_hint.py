import tensorflow as tf
@tf.function
def weigh(losses, weight):
    return losses * weight
losses = tf.convert_to_tensor([1.0, 2.0], dtype_hint=tf.float64)
for step in range(6):
    print(weigh(losses, step / 5))
