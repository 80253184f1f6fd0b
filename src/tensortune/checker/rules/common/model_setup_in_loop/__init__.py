"""TT402: its page and search are in `rule`."""
