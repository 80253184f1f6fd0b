"""Infer every tensor's shape, and the values of the small ones that shapes are made of."""
