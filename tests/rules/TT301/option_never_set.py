"""A lookup in a dict that nothing fills is no cache."""
import tensorflow as tf



def ev(x, opts):
    if opts.get("fn") is None:
        return tf.function(lambda v: v * 2)(x)  # expect: TT301


for i in range(100):
    ev(tf.ones(1), {})
