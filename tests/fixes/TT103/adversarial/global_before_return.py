"""A search returns its result and keeps a global history."""
import tensorflow as tf
history = tf.zeros([0])
class Search:
    def run(self, target):
        global history
        value = 0.0
        while True:
            value += 1.0
            history = tf.concat([history, tf.fill([1], value)], axis=0)
            if value >= target:
                return value
print(Search().run(12.0), history)
