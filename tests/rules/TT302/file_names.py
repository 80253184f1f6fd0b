"""File names are Python strings."""
import tensorflow as tf
import glob
import pathlib



@tf.function
def load(p):
    return tf.io.read_file(p)


for p in sorted(glob.glob("*.jpg")):
    load(p)  # expect: TT302
for p in pathlib.Path(".").glob("*.jpg"):
    load(str(p))  # expect: TT302
for p in tf.io.gfile.glob("*.jpg"):
    load(p)  # expect: TT302
