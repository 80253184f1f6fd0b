"""Each pass trains in a process of its own."""

import multiprocessing
import tensorflow.compat.v1 as tf


def trial(size):
    with tf.Session() as sess:
        sess.run(tf.ones([size]))


for size in range(100):
    worker = multiprocessing.Process(target=trial, args=(size,))
    worker.start()
    worker.join()
