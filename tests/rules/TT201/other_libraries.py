"""Hugging Face, Grain, MindSpore and torchdata also chain `map` and `batch`."""

import datasets
import grain
import mindspore.dataset
import tensorflow as tf
from torchdata.datapipes.iter import IterableWrapper


def double(x):
    return x * 2


def pipelines(values, dataset):
    yield datasets.load_dataset("mnist", split="train").map(double).batch(8)
    yield datasets.Dataset.from_generator(values).map(double).batch(8)
    yield grain.MapDataset.source(values).map(double).batch(8)
    yield mindspore.dataset.NumpySlicesDataset(values).map(double).batch(8)
    yield IterableWrapper(values).map(double).batch(8)
    yield dataset.map(double).batch(8)
