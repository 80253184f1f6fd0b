"""A TensorSpec is invalid where the loop makes no pass."""
import tensorflow as tf
def run(n):
    for step in range(n):
        @tf.function(input_signature=[tf.TensorSpec([n - 1], tf.float32)])
        def double(x):
            return x * 2
        print(double(tf.ones([n - 1])))
run(6)
run(0)
