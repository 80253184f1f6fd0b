"""Decide whether a model gives the original's outputs."""
