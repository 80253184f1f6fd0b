import tensorflow as tf
rows = tf.zeros([0])
def progress():
    print(len(rows), [rows for rows in range(1)])
for step in range(12):
    rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
    progress()
