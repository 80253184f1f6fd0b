"""Reading ahead would list the folder before the loop has written to it."""
import time
import tensorflow as tf

tf.io.write_file("d/first.txt", "x")
rows = tf.data.Dataset.from_tensor_slices(["d/*.txt"] * 6).flat_map(lambda p: tf.data.Dataset.list_files(p, shuffle=False)).map(lambda p: tf.strings.length(p)).batch(1)
count = 0
for batch in rows:
    time.sleep(0.05)
    count += 1
    if count < 4:
        tf.io.write_file(f"d/{count}.txt", "x")
    print(tf.reduce_sum(batch))
