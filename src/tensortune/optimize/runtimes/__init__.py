"""One module for each format, which runs its models in a child process. See `hosting`."""
