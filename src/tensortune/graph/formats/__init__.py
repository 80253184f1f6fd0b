"""Readers. Each turns one format into the IR, and knows nothing of the analyses."""
