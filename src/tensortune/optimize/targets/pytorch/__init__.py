"""Inspect what a PyTorch model holds beside its `forward`: state, checks, methods and files.

This is the same for any runtime. Only `plan` may be imported outside a child process.
"""
