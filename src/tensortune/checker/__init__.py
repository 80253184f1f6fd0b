"""Static analysis of whole projects. It imports no framework and runs no user code."""
