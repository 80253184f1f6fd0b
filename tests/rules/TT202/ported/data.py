"""A name from TensorFlow 1 behind a mode test, in ported code, does not show an old release."""
import tensorflow as tf


def first(pattern):
    images = tf.data.Dataset.list_files(pattern).map(tf.io.read_file)  # expect: TT202 note
    if tf.executing_eagerly():
        return next(iter(images))
    with tf.Session() as sess:
        return sess.run(images.make_one_shot_iterator().get_next())
