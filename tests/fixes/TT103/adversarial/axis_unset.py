import tensorflow as tf
class Log:
    def __init__(self, count):
        self.count = count
        if count:
            self.axis = 0
    def collect(self):
        rows = tf.zeros([0])
        for step in range(self.count):
            rows = tf.concat([rows, tf.fill([1], 0.5 * step)], self.axis)
        return rows
print(Log(12).collect(), Log(0).collect())
