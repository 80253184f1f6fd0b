"""Quantise an ONNX model to 8 bits."""
