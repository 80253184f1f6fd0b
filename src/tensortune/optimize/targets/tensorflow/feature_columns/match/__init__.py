"""Recognise feature columns in a graph by what its operators compute."""
