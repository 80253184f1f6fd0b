"""TT301: a `tf.function` that is created, and so traced, in each iteration."""
