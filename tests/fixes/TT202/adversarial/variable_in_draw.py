import numpy as np
import tensorflow as tf
level = tf.Variable(0.0)
def load(image):
    return tf.image.resize(image, (1, 1)) + tf.random.normal([], mean=level, stddev=0.0)
def advance(image):
    level.assign_add(1.0)
    return image + 0 * tf.reduce_sum(tf.matmul(tf.ones([300, 300]) * level, tf.ones([300, 300])))
dataset = tf.data.Dataset.from_tensor_slices(np.zeros((12, 4, 4, 1))).map(load)
print([float(tf.reduce_sum(image)) for image in dataset.map(advance)])
