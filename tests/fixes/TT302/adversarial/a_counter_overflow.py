"""TT302: an unused counter passes 63 bits."""
import tensorflow as tf
@tf.function
def f(x, ident):
    return x * 2
ident = 9223372036854775805
for step in range(6):
    ident += 1
    print(f(tf.constant([1.0]), ident))
