"""Parse source text and lower it to the IR. This package knows Python, and no framework."""
