import tensorflow.compat.v1 as tf
from layers import normalise


class LayersTest(tf.test.TestCase):
    def test_lengths(self):
        with self.cached_session() as sess:
            for size in range(1, 20):
                sess.run(normalise(tf.ones([size])))  # expect: TT101 note
