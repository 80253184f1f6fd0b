"""Read SavedModels, frozen graphs and TensorFlow.js graph models, without TensorFlow."""
