"""TT202: logging writes a file that the pipeline reads."""
import tensorflow as tf

import logging, time
logging.basicConfig(filename="run.log", format="%(message)s", force=True)
def read(path):
    return tf.io.read_file(path), tf.random.uniform([])
for text, _ in tf.data.Dataset.from_tensor_slices(["run.log"] * 6).map(read):
    print(text)
    time.sleep(0.05)
    logging.warning("x")
