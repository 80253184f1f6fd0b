import tensorflow.compat.v1 as tf
tf.disable_v2_behavior()
counter = tf.Variable(0)
with tf.Session() as session:
    session.run(counter.initializer)
    for _ in range(6):
        session.run(tf.assign_add(counter, 2))
print(tf.assign_add(counter, 1))
