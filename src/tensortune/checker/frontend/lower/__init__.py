"""Turn source text into a summary. This package knows Python, and nothing of any framework."""
