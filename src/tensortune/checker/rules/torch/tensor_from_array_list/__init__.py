"""TT504: a tensor that is made from a list of NumPy arrays."""
