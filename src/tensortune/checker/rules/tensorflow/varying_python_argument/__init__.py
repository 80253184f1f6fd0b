"""TT302: a changing Python argument that makes a `tf.function` trace again."""
