"""Make a TensorFlow.js graph model start and run faster on WebGL."""
