"""NumPy, whose arrays every framework takes."""
