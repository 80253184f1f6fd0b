import tensorflow.compat.v1 as tf
from loading import *
print(list(dataset)[0], tf.div(4, 2))
