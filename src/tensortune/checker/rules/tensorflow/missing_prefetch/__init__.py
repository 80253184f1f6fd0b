"""TT205: a `tf.data` pipeline without `prefetch`."""
