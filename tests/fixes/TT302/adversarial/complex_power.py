import tensorflow as tf
@tf.function
def weigh(wave, weight):
    return wave * weight
wave = tf.constant([(-4.0) ** 0.5])
for step in range(6):
    print(weigh(wave, step / 5))
