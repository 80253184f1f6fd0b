"""Read ONNX models, and infer their shapes node by node."""
