"""next() on an iterator runs a filter that updates the variable."""
import tensorflow as tf
seen = tf.Variable(0)
it = iter(tf.data.Dataset.range(50).filter(lambda x: seen.assign_add(1) > 0))
for step in range(6):
    print(tf.square(seen))
    next(it)
