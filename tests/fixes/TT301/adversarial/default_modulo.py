"""A default calls math.log of the count of passes."""
import tensorflow as tf
import math
def run(n):
    for step in range(n):
        @tf.function
        def f(x, levels=math.ceil(math.log2(n))):
            return x * levels
        print(f(tf.fill([2], step)))
run(6)
run(0)
