"""Web frameworks, whose request handlers count as loops."""
