"""TT202: a later step writes the file, and list() is an empty span of time."""
import tensorflow as tf

tf.io.write_file("log.txt", "a")
def read(path):
    return tf.io.read_file(path), tf.random.uniform([])
def write(text, noise):
    tf.io.write_file("log.txt", text + "b")
    return text
ds = tf.data.Dataset.from_tensor_slices(["log.txt"] * 20).map(read).map(write)
print(list(ds))
