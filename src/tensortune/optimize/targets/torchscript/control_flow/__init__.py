"""Rewrite a model's functions so that a trace records their branches and loops."""
