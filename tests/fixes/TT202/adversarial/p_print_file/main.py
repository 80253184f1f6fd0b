"""TT205: tf.print appends to a file that is read."""
import time
import tensorflow as tf
tf.io.write_file('a.txt', 'a')
ds = tf.data.Dataset.from_tensor_slices(['a.txt'] * 4).map(tf.io.read_file).batch(1)
for b in ds:
    print(tf.strings.length(b))
    time.sleep(0.1)
    tf.print('x', output_stream='file://a.txt')

