"""Run TensorFlow.js models in a headless browser."""
