"""TT303: a long Python loop that tracing unrolls."""
