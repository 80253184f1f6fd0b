"""Read the words in a TensorFlow model's lookup tables."""

from tensortune.optimize.targets.tensorflow.ir.loader import load
from tensortune.optimize.types import Artifact


def words_of(model: Artifact) -> list[bytes]:
    keys = (key for table in load(model).tables.values() for key in table.keys.tolist())
    return [key for key in keys if isinstance(key, bytes)]
