import tensorflow as tf
weights = tf.constant([1.0, 2.0])
def log():
    import main
