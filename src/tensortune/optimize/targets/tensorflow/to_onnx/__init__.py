"""Convert an optimised graph to ONNX with tf2onnx."""
