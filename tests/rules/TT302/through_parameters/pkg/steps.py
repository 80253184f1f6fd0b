"""The counter arrives as a parameter from another file."""

import tensorflow.compat.v2 as tf


@tf.function
def step(batch, epoch): ...
def run_epoch(batch, epoch):
    step(batch, epoch)  # expect: TT302


def run_epoch_converted(batch, epoch):
    epoch = tf.cast(epoch, tf.int64)
    step(batch, epoch)
