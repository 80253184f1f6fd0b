"""Preconditions that the fixes of several TensorFlow rules use."""
