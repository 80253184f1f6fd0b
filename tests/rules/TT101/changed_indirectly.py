"""The argument changes through a method, a closure or an optimizer."""

import tensorflow as tf


class Walker:
    def __init__(self):
        self.position = tf.zeros([2])

    def advance(self):
        self.position += 1

    def walk(self):
        for _ in range(100):
            self.advance()
            print(tf.norm(self.position))


def accumulate(rows):
    total = tf.zeros([2])

    def add(row):
        nonlocal total
        total += row

    for row in rows:
        add(row)
        print(tf.norm(total))


def descend(gradients):
    weight = tf.Variable(1.0)
    for gradient in gradients:
        weight.assign_sub(gradient)
        print(tf.abs(weight))
