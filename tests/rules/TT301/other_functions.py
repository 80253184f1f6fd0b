"""Other libraries' `function`s, and plain nested functions, keep no traces."""

import theano
import torch
import tensorflow as tf
from tensorflow.keras import backend as K


def evaluate(inputs, outputs, net, batches):
    for batch in batches:
        theano.function(inputs, outputs)(batch)
        K.function(inputs, outputs)([batch])
        torch.compile(net)(batch)
        tf.py_function(lambda x: x, [batch], tf.float32)

        @tf.custom_gradient
        def clip(x):
            return x, lambda dy: dy

        clip(batch)
