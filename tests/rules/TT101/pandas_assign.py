"""A data frame's `assign` adds a column, not a node."""

import pandas
import tensorflow.compat.v1 as tf


def score(sess, x, y, paths):
    for path in paths:
        frame = pandas.read_csv(path)
        frame = frame.assign(score=sess.run(y, {x: frame.values}))


def annotate(sess, x, y, frames):
    for frame in frames:
        frame.assign(score=sess.run(y, {x: frame.values})).to_csv("scores.csv")
