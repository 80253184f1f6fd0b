"""Calls its neighbour once."""

from util import score

score(1.0)
