"""A default divides by zero where the loop makes no pass."""
import tensorflow as tf
def run(n):
    for step in range(n):
        @tf.function
        def f(x, share=60 // n):
            return x * share
        print(f(tf.fill([2], step)))
run(6)
run(0)
