"""TT202: a `tf.data` map without `num_parallel_calls`."""
