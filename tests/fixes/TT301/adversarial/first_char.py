"""A default indexes an empty string."""
import tensorflow as tf
def run(text):
    for step in range(len(text)):
        @tf.function
        def f(x, first=text[0]):
            return x + first
        print(f(tf.fill([1], 's')))
run('abcdefg')
run('')
