"""Zipped, sampled and split datasets are datasets."""
import tensorflow as tf


a = tf.data.Dataset.list_files("*")
z = tf.data.Dataset.zip((a, a))


@tf.function
def j(a, b):
    return tf.image.random_crop(tf.io.decode_png(tf.io.read_file(a)), [2]), b


z.map(j)  # expect: TT202
tf.data.experimental.make_csv_dataset("a", 3).map(j)  # expect: TT202
tf.data.Dataset.sample_from_datasets([a, a]).map(j)  # expect: TT202
left, r = tf.keras.utils.split_dataset(z, 0.5)
left.map(j)  # expect: TT202
