import tensorflow as tf
from config import *
weights = tf.constant([1.0, 2.0])
for step in range(6):
    print(scale)
    scale = tf.square(weights)
    print(scale * step)
