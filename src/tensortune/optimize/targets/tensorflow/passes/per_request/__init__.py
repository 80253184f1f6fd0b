"""Compute once what is equal for all items of a request."""
