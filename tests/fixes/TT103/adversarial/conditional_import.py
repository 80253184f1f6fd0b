import tensorflow as tf
ENABLED = False
if ENABLED:
    from tensorflow import concat
def collect(count):
    rows = tf.zeros([0])
    for step in range(count):
        rows = concat([rows, tf.fill([1], 0.5 * step)], 0)
    return rows
print(collect(12 * ENABLED))
