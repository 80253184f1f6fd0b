import tensorflow as tf
from dataclasses import dataclass
@dataclass
class Splits:
    train: object
dataset = tf.data.Dataset.range(12).map(lambda x: x * 2).batch(4)
print(Splits(dataset), list(dataset))
