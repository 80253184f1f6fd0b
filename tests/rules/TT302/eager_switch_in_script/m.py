"""The entry script turns tracing off for the modules that it imports."""
import tensorflow as tf
import t


tf.config.run_functions_eagerly(True)
t.go()
