"""TT202: tf.print in a tf.function appends to a file."""
import time
import tensorflow as tf
paths = [f"{n}.txt" for n in range(5)]
for path in paths:
    tf.io.write_file(path, (path + "\n") * 9)
@tf.function
def log():
    tf.print('late', output_stream='file://4.txt')
ds = tf.data.Dataset.from_tensor_slices(paths).interleave(tf.data.TextLineDataset, cycle_length=2)
for line in ds:
    print(line)
    time.sleep(0.02)
    if line == b'0.txt':
        log()
