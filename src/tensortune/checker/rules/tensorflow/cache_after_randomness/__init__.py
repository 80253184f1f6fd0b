"""TT203: its page and search are in `rule`."""
