"""Readers. Each turns one format into the view, and knows nothing of the analyses."""
