import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
x = tf.placeholder(tf.float32, [2])
ops = []
with tf.Session() as session:
    for step in range(6):
        ops.append(tf.square(x))
        outs = session.run(ops, {x: [1.0, 2.0]})
        outs[0] += 1
        print(outs)
