"""A rate that drops now and then takes an unknown, small number of values."""

import tensorflow as tf


@tf.function
def step(rate): ...
def train(plateaued):
    rate = 0.1
    for epoch in range(100):
        if plateaued():
            rate *= 0.1
        step(rate)  # expect: TT302 note
