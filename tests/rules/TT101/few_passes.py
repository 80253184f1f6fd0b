"""Under five passes cost little; five count."""

import tensorflow.compat.v1 as tf

SPLITS = ("train", "valid", "test")


def report(sess, loss, feeds):
    for split in SPLITS:
        sess.run(tf.reduce_mean(loss), feeds[split])  # expect: TT101 dismissed
    for _ in range(4):
        sess.run(tf.reduce_max(loss))  # expect: TT101 dismissed
    for _ in range(5):
        sess.run(tf.reduce_min(loss))  # expect: TT101
    for index, split in enumerate(["train", "test"]):
        sess.run(tf.reduce_sum(loss), feeds[split])  # expect: TT101 dismissed
