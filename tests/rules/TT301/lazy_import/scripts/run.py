"""Holds the loop, outside the package."""

from lab import ops

while True:
    ops.shrink([1.0])
