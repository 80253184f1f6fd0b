"""Emit a few operators that compute all matched columns together."""
