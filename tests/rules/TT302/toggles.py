"""A value that flips or wraps around takes few values."""

import tensorflow as tf


@tf.function
def step(value): ...
def play():
    player, sign, slot, first = 0, 1, 0, True
    while True:
        step(player)
        step(sign)
        step(slot)
        step(first)
        player, sign, slot, first = 1 - player, -sign, (slot + 1) % 3, False
