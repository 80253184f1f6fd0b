"""TT203: a `tf.data` cache that freezes a shuffle or a random augmentation."""
