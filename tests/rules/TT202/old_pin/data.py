"""Before 2.5 even a stateless map stays serial."""

import tensorflow as tf

pictures = tf.data.Dataset.list_files("*.png").map(tf.io.read_file)  # expect: TT202
sizes = pictures.map(tf.strings.length)  # expect: TT202 dismissed
