import tensorflow as tf
import report
rows = tf.zeros([0])
for step in range(12):
    rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
    report.progress()
print(rows)
