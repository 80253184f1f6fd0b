import tensorflow as tf

weight = tf.Variable([0.0])


def step(target):
    with tf.GradientTape() as tape:
        loss = tf.square(weight - target)
    assert tf.reduce_sum(loss) >= 0
    weight.assign_sub(0.25 * tape.gradient(loss, weight))
    return loss


for _ in range(20):
    print(step(tf.ones(1)))
