"""Rules for TensorFlow and Keras."""
