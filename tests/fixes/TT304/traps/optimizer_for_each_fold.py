import tensorflow as tf


def step(weight, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.square(weight - 1)
    optimizer.apply_gradients([(tape.gradient(loss, weight), weight)])


def train(weight, optimizer):
    for _ in range(20):
        step(weight, optimizer)
    print(weight)


for _ in range(2):
    train(tf.Variable(0.0), tf.keras.optimizers.Adam())
