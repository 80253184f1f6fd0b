"""Maps, and returns the dataset in a tuple."""

from tensorflow.data import Dataset
from . import ops


def load(values):
    return Dataset.from_tensor_slices(values).map(ops.to_unit), len(values)  # expect: TT201
