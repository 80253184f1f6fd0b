"""TT201: its page and search are in `rule`."""
