"""PyTorch's runtimes."""
