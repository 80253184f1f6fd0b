"""TT201: a `tf.data` map that could take whole batches."""
