"""Read the words in a TensorFlow model's lookup tables."""

from tensortune.optimize.models import Artifact
from tensortune.optimize.targets.tensorflow.loading import load


def words_of(model: Artifact) -> list[bytes]:
    keys = (key for table in load(model).tables.values() for key in table.keys.tolist())
    return [key for key in keys if isinstance(key, bytes)]
