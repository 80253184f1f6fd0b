"""A nested list is stacked along the first axis, which would be the wrong one."""
import tensorflow as tf



def g(line):
    a, b, y = tf.io.decode_csv(line, [[0.0], [0.0], [0]])
    return [a, b], y


tf.data.TextLineDataset("a").map(g).batch(3)
