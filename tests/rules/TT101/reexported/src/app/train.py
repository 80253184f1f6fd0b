"""TensorFlow arrives through a relative star import or a function."""

from .backend import *

tf1 = try_import_tf()
with tf.Session() as sess:
    for _ in range(100):
        sess.run(tf.ones([2]))  # expect: TT101
        sess.run(tf1.zeros([2]))  # expect: TT101
