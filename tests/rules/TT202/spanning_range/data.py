"""A range that spans 2.5 leaves the version unknown."""

import tensorflow as tf

pictures = tf.data.Dataset.list_files("*.png").map(tf.io.read_file)  # expect: TT202 note
