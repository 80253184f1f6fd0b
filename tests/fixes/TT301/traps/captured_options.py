import argparse

import tensorflow as tf


def evaluate(images, options):
    @tf.function
    def forward(batch):
        return batch * options.scale

    return forward(images)


parser = argparse.ArgumentParser()
parser.add_argument("--scale", type=float, default=2.0)
options = parser.parse_args([])
for step in range(6):
    print(evaluate(tf.fill([2], float(step)), options))
