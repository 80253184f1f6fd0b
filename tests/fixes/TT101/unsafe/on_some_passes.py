import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
weights = tf.constant([1.0, 2.0])
with tf.Session() as session:
    for step in range(40):
        if step % 4 == 0:
            print(session.run(tf.square(weights)))
