"""The pipelines of `tf.data`."""
