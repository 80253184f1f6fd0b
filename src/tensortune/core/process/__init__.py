"""Start child processes, and see that they end."""
