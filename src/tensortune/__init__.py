"""Find, fix and measure performance problems in deep-learning programs."""

__version__ = "0.1.0"
