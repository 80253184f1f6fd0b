"""Eager assignments leave nothing behind, also beside a torch model's `eval`."""

import tensorflow as tf
import torch


def transfer(net: torch.nn.Module, rates):
    rate = tf.Variable(0.1)
    for value in rates:
        net.eval()
        rate.assign(value)
        rate.assign_add(tf.square(value))
