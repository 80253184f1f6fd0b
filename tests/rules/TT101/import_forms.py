"""Every spelling of one op is recognised; NumPy's namesake is not."""

import numpy as np
import tensorflow
import tensorflow.compat.v2
from tensorflow import math as tfm
from tensorflow.compat.v1 import Session, argmax as best
from tensorflow.python.ops import math_ops

tf = tensorflow.compat.v1


def evaluate(logits):
    sess = Session()
    for _ in range(100):
        sess.run(tf.argmax(logits))  # expect: TT101
        sess.run(tfm.argmax(logits))  # expect: TT101
        sess.run(best(logits))  # expect: TT101
        sess.run(tensorflow.compat.v2.argmax(logits))  # expect: TT101
        np.argmax(sess.run(logits))
