"""TT401: its page and search are in `rule`."""
