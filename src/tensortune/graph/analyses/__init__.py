"""Analyses of the view. None of them knows a format."""
