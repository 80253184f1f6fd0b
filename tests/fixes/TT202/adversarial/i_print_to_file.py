"""TT202: tf.print appends to a file that the pipeline reads."""
import time
import tensorflow as tf
paths = [f"{n}.txt" for n in range(6)]
for path in paths:
    tf.io.write_file(path, "a\n" * 30)
ds = tf.data.Dataset.from_tensor_slices(paths).interleave(tf.data.TextLineDataset, cycle_length=1)
seen = 0
for line in ds:
    seen += 1
    if seen == 1:
        time.sleep(0.5)
        tf.print("late", output_stream="file://1.txt")
print(seen)
