"""PyTorch, and the libraries that hand out its models."""
