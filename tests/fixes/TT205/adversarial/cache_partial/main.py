"""prefetch completes a cache of a file that is rewritten afterwards."""
import tensorflow as tf
import time
tf.io.write_file("a.txt", "1\n2\n3\n4\n")
lines = tf.data.TextLineDataset("a.txt").cache()
ds = lines.map(lambda s: tf.strings.to_number(s)).batch(2)
for batch in ds:
    print(tf.reduce_sum(batch))
    time.sleep(0.3)
    break
tf.io.write_file("a.txt", "7\n8\n")
print(list(lines))
