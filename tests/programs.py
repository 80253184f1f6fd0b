"""Programs for the property tests to transform. Between them they give every rule and level."""

from harness import example_files

SESSIONS = """\
import tensorflow.compat.v1 as tf


def norm_of(weights):
    return tf.sqrt(tf.reduce_sum(tf.square(weights)))


def report(sess, weights):
    print(sess.run(norm_of(weights)))


def stack_layers(hidden, depth):
    for _ in range(depth):
        hidden = tf.nn.relu(hidden)
    return hidden


class Agent:
    def __init__(self, sess):
        self.sess = sess
        self.rate = tf.Variable(0.1)

    def anneal(self, value):
        self.sess.run(tf.assign(self.rate, value))


def train(steps):
    weights = tf.Variable(tf.zeros([4]))
    output = stack_layers(weights, 3)
    with tf.Session() as sess:
        agent = Agent(sess)
        for count in range(steps):
            sess.run(output)
            agent.anneal(1.0 / (count + 1))
            if count % 100 == 0:
                report(sess, weights)


train(10000)
"""
FUNCTIONS = """\
import functools

import tensorflow as tf


@tf.function
def scale(tensor, factor):
    return tensor * factor


@tf.function
def unrolled(tensor):
    for power in range(50):
        tensor = scale(tensor, power)
    return tensor


def double(tensor):
    return tensor * 2


def compile_and_call(tensor):
    return tf.function(double)(tensor)


def apply(callback, tensor, amount):
    return callback(tensor, amount)


def halve(tensor, rounds):
    return halve(scale(tensor, 0.5), rounds - 1) if rounds else tensor


def sweep(tensor):
    bound = functools.partial(scale, tensor)
    for flag in (True, False):
        scale(tensor, flag)
    for epoch in range(90):
        bound(epoch)
        apply(scale, tensor, epoch / 2)
        compile_and_call(halve(tensor, 3))
    return [scale(tensor, tf.constant(number)) for number in range(90)]


sweep(unrolled(tf.ones([3])))
"""
DATASETS = """\
import tensorflow as tf


def decode(path):
    return tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(path)), (64, 64))


def jitter(image):
    return tf.image.random_brightness(tf.image.random_crop(image, (56, 56, 3)), 0.1)


def centre(row):
    return row * 2.0 - 1.0


def batched(dataset):
    return dataset.shuffle(100).batch(64)


def read_images(pattern):
    return batched(tf.data.Dataset.list_files(pattern).map(decode).map(jitter))


def read_rows(rows):
    return batched(tf.data.Dataset.from_tensor_slices(rows).map(centre))


def read_records(pattern):
    names = tf.data.Dataset.list_files(pattern)
    return names.interleave(lambda name: tf.data.TFRecordDataset(name), cycle_length=4)


for batch in read_images("*.jpg").concatenate(read_rows(tf.ones([1000, 4]))):
    print(batch, read_records("*.tfrecord"))
"""
PROGRAMS = {
    "digits": example_files(),
    "sessions": {"main.py": SESSIONS},
    "functions": {"main.py": FUNCTIONS},
    "datasets": {"main.py": DATASETS, "requirements.txt": "tensorflow==2.3"},
}
