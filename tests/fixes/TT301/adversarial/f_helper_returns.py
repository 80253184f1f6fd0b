"""TT301: a helper hands back a changing list."""
import tensorflow as tf
h = []
def get():
    return h
for step in range(6):
    h.append(1.0)
    @tf.function
    def f(x):
        return x, get()
    print(f(tf.fill([1], 1.0 * step)))
