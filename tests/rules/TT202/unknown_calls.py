"""An unseen call may be heavy or stateful."""

import tensorflow as tf
from vendor import augment


def pipelines(pattern):
    yield tf.data.Dataset.list_files(pattern).map(augment)  # expect: TT202 note
    yield tf.data.Dataset.list_files(pattern).map(lambda path: augment(path))  # expect: TT202 note
    yield tf.data.Dataset.list_files(pattern).map(lambda path: augment(tf.io.read_file(path)))  # expect: TT202 note
