import tensorflow as tf
rows = tf.zeros([0])
sizes = (len(rows) for _ in range(12))
for step in range(12):
    rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
    print(next(sizes))
