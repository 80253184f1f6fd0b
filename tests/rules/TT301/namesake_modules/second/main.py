"""Loops over its own neighbour."""

from util import score

for _ in range(100):
    score(1.0)
