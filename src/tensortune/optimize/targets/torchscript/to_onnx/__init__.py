"""Export to ONNX through a trace or a script, for what `torch.export` cannot capture."""
