"""A check's report as one self-contained HTML page."""
