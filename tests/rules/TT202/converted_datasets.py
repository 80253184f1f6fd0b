"""One name holds another library's dataset before a conversion and TensorFlow's after it."""

import datasets
import tensorflow_datasets
import tensorflow as tf


def load(example):
    return tf.image.random_flip_left_right(tf.io.decode_png(example["image"]))


def from_hub():
    data = datasets.load_dataset("beans", split="train")
    data = data.map(load)
    data = tf.data.Dataset.from_generator(lambda: iter(data), {"image": tf.string})
    return data.map(load)  # expect: TT202


def to_frame():
    data = tensorflow_datasets.load("beans", split="train")
    data = tensorflow_datasets.as_dataframe(data)
    return data["image"].map(load)
