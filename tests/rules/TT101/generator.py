"""A generator's set-up runs once, however many items it yields."""

import tensorflow.compat.v1 as tf


def batches(sess, dataset):
    batch = tf.data.make_one_shot_iterator(dataset).get_next()
    while True:
        yield sess.run(batch)


def noisy(sess):
    while True:
        yield sess.run(tf.random_normal([4]))  # expect: TT101


def train(dataset, x, step):
    with tf.Session() as sess:
        source = batches(sess, dataset)
        for _ in range(1000):
            sess.run(step, {x: next(source)})
        for batch in batches(sess, dataset):
            sess.run(step, {x: batch})
