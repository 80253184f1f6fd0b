"""List the ways to build a candidate, and build each in a child process."""
