"""TT507: its page and search are in `rule`."""
