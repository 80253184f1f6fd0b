"""The one place that imports TensorFlow."""

import tensorflow.compat.v2

tf = tensorflow.compat.v2
