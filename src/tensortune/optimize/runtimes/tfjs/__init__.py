"""TensorFlow.js on WebGL."""
