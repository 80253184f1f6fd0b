"""TT304: a training step that is repeated without `tf.function`."""
