"""The handler that ends the loop, and the loop's own iterable, run once."""

import tensorflow.compat.v1 as tf


def drain(batch, total):
    sess = tf.Session()
    while True:
        try:
            sess.run(batch)
        except tf.errors.OutOfRangeError:
            print(sess.run(tf.reduce_mean(total)))
            break
    for row in sess.run(tf.transpose(total)):
        sess.run(batch, {total: row})
    return [sess.run(part) for part in tf.unstack(total)]
