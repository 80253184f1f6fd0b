"""TT302: the new float input asks for a gradient that is not defined."""
import tensorflow as tf

weight = tf.Variable(2.0)
image = tf.constant([[[200, 30, 40]]], tf.uint8)
@tf.function
def augmented(image, delta):
    return tf.image.adjust_hue(tf.cast(image, tf.float32), tf.cast(delta, tf.float32)) * weight
for step in range(6):
    with tf.GradientTape() as tape:
        value = augmented(image, step / 10)
    print(tape.gradient(value, weight))
