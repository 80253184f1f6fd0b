"""Analyses of the IR. None of them knows a format."""
