"""Turn a PyTorch model into TorchScript: control flow is scripted, and all else is traced.

`to_onnx` exports the same conversion. No other package depends on this one, and only `plan` may be
imported outside a child process.
"""
