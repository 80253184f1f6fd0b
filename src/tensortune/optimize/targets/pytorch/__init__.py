"""What a PyTorch model holds beside its `forward`, whichever runtime it is converted for.

Only `plan` may be imported outside a child process.
"""
