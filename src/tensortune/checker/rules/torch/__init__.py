"""Rules for PyTorch."""
