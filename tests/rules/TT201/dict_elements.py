"""Entries of a dict element are components, also when they are replaced in place."""

import tensorflow as tf


def scale(example):
    return {"image": example["image"] / 255, "label": example["label"]}


def flatten(example):
    example["image"] = tf.reshape(example["image"], [-1])
    example["label"] = example["label"] + 1
    return example


def update(example):
    example.update(size=tf.size(example["image"]))
    example["label"] += 1
    return example


def pipelines(images, labels):
    columns = {"image": images, "label": labels}
    yield tf.data.Dataset.from_tensor_slices(columns).map(scale).batch(8)  # expect: TT201
    yield tf.data.Dataset.from_tensor_slices(columns).map(flatten).batch(8)  # expect: TT201 dismissed
    yield tf.data.Dataset.from_tensor_slices(columns).map(update).batch(8)  # expect: TT201 dismissed
