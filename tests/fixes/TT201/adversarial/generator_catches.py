"""The error is caught around a generator, and now comes a batch later."""
import tensorflow as tf

ds = tf.data.Dataset.from_tensor_slices(["1", "2", "3", "x", "5", "6", "7", "8"]).map(lambda s: tf.strings.to_number(s)).shuffle(8, seed=1).batch(2)
def batches():
    for b in ds:
        yield b
try:
    for b in batches():
        print(b)
except tf.errors.InvalidArgumentError:
    print("bad record")
