"""TT202: a zipped dataset writes what this one reads, within one list()."""
import tensorflow as tf

tf.io.write_file("log.txt", "a")
def read(path):
    return tf.io.read_file(path), tf.random.uniform([]) * 0
def write(text):
    tf.io.write_file("log.txt", text)
    return text
a = tf.data.Dataset.from_tensor_slices(["log.txt"] * 6).map(read)
b = tf.data.Dataset.from_tensor_slices(["1", "2", "3", "4", "5", "6"]).map(write)
print(list(tf.data.Dataset.zip((a, b))))
