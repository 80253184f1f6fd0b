"""Random ops, tables, variables and printing keep a heavy map serial."""

import tensorflow as tf

table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [0]), -1)
seen = tf.Variable(0)
flip = tf.keras.layers.RandomFlip()


def read(path):
    return tf.io.decode_png(tf.io.read_file(path))


def counted(path):
    seen.assign_add(1)
    return read(path)


def logged(path):
    tf.print(path)
    return read(path)


files = tf.data.Dataset.list_files("*.png")
labelled = files.map(lambda path: (read(path), table.lookup(path)))  # expect: TT202
tallied = files.map(counted)  # expect: TT202
printed = files.map(logged)  # expect: TT202
flipped = files.map(lambda path: flip(read(path), training=True))  # expect: TT202
