"""An abstract interpreter of Python, which records what a program may do."""
