"""Many libraries have a `map`; a TensorFlow function handed to one changes nothing."""

import concurrent.futures
import datasets
import pandas
import ray
import tensorflow as tf


def load(path):
    return tf.image.random_flip_left_right(tf.io.decode_png(tf.io.read_file(path)))


def load_all(paths, dataset):
    with concurrent.futures.ThreadPoolExecutor() as executor:
        yield executor.map(load, paths)
    yield map(load, paths)
    yield pandas.read_csv("files.csv")["path"].map(load)
    yield datasets.load_dataset("beans")["train"].map(load).shuffle(1)
    yield ray.data.from_items(paths).map(load)
    yield dataset.map(load)
