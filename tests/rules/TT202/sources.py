"""Datasets come from Keras helpers, builders, annotations and combinators."""

import keras
import tensorflow_datasets
import tensorflow as tf


def augment(image, label):
    return tf.image.random_crop(tf.image.resize(image, [256, 256]), [224, 224, 3]), label


def pipelines(folder, given: tf.data.Dataset, quoted: "tf.data.Dataset | None"):
    yield tf.keras.utils.image_dataset_from_directory(folder, batch_size=None).map(augment)  # expect: TT202
    yield keras.utils.image_dataset_from_directory(folder, batch_size=None).map(augment)  # expect: TT202
    yield tensorflow_datasets.builder("beans").as_dataset(split="train").map(augment)  # expect: TT202
    yield given.with_options(tf.data.Options()).map(augment)  # expect: TT202
    yield quoted.map(augment)  # expect: TT202
    yield tf.data.Dataset.zip((given, given)).map(augment)  # expect: TT202
    yield tf.data.Dataset.sample_from_datasets([given, given]).map(augment)  # expect: TT202
    for split in tensorflow_datasets.load("beans", split=["train", "test"]):
        yield split.map(augment)  # expect: TT202
