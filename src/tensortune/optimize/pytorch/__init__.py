"""Call a PyTorch model with named tensors, whether it comes as code or as a file.

Only `references` may be imported outside a child process.
"""
