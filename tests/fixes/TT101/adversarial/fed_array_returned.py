import numpy as np
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
inputs = tf.placeholder(tf.float32, [2])
bias = np.zeros(2, np.float32)
with tf.Session() as session:
    state = session.run(inputs, {inputs: bias})
    for step in range(6):
        state += 1
        print(session.run(tf.add(inputs, bias), {inputs: [1, 1]}))
