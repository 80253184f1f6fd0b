"""An annotation names a class that is defined later."""
import tensorflow as tf
def run(n):
    for step in range(n):
        @tf.function
        def f(x: Batch):
            return x * 2
        print(f(tf.fill([2], step)))
run(0)
Batch = object
run(6)
