import tensorflow as tf
rows = tf.zeros([0])
def snapshot():
    class Snapshot:
        rows = rows
    return len(Snapshot.rows)
for step in range(12):
    rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
    print(snapshot())
