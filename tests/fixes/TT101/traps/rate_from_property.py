"""The property gives a new rate on each read. After the fix it is read once."""

import tensorflow.compat.v1 as tf

tf.disable_eager_execution()


class Schedule:
    reads = 0

    @property
    def rate(self):
        self.reads += 1
        return 1 / self.reads


schedule = Schedule()
rate = tf.Variable(1.0)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    for step in range(8):
        print(session.run(tf.assign(rate, schedule.rate)))
