import tensorflow as tf
table = tf.constant([[1.0], [2.0], [3.0]])
ids = tf.constant([0, 2])
with tf.GradientTape() as tape:
    tape.watch(table)
    loss = 0.0
    for step in range(6):
        loss = loss + tf.gather(table, ids) * step
print(tape.gradient(loss, table).values)
