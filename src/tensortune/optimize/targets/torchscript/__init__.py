"""Turn a PyTorch model into TorchScript: control flow is scripted, and all else is traced.

Only `plan` may be imported outside a child process.
"""
