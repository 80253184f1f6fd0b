"""The version is declared among the project's dependencies."""

import tensorflow as tf

pictures = tf.data.Dataset.list_files("*.png").map(tf.io.read_file)  # expect: TT202 dismissed
