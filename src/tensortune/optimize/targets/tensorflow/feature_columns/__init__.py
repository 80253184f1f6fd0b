"""Recover feature columns from a graph, and look them up together."""
