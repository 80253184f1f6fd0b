"""TT505: its page and search are in `rule`."""
