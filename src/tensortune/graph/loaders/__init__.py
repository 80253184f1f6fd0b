"""Load a model into its framework. Only child processes import these."""
