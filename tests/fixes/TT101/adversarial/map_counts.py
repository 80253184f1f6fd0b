"""A dataset's map updates the variable when it is iterated, not when traced."""
import tensorflow as tf
seen = tf.Variable(0)
def count(x):
    seen.assign_add(1)
    return x
ds = tf.data.Dataset.range(4).map(count)
for epoch in range(6):
    print(tf.square(seen))
    for x in ds:
        pass
