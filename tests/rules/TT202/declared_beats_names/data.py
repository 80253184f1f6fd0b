"""The declared version outranks names in other files."""

import tensorflow as tf

pictures = tf.data.Dataset.list_files("*.png").map(tf.io.read_file)  # expect: TT202 dismissed
