"""Export to ONNX, try the optimisers that exist for it, and lower its precision."""
