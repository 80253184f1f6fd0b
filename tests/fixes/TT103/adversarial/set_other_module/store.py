import tensorflow as tf
rows = tf.zeros([0])
def fill(limit):
    global rows
    for step in range(20):
        rows = tf.concat([rows, tf.ones([1])], 0)
        if step == limit:
            return
