"""Optimise SavedModels and frozen graphs. All but `plan` runs in a child process."""
