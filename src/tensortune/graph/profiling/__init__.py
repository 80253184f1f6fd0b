"""Time a model on its real runtime, in a child process."""
