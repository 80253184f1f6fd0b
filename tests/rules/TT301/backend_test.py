"""A test of an unknown setting singles out no pass."""
import tensorflow as tf



def ev(x, cfg):
    if cfg.backend() == "tf":
        return tf.function(lambda v: v * 2)(x)  # expect: TT301


def go(cfg):
    for i in range(100):
        ev(tf.ones(1), cfg)
