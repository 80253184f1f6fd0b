"""Other packages' versions and commented pins say nothing about TensorFlow's."""

import tensorflow as tf

pictures = tf.data.Dataset.list_files("*.png").map(tf.io.read_file)  # expect: TT202 note
