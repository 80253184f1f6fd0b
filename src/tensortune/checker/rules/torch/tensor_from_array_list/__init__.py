"""TT504: its page and search are in `rule`."""
