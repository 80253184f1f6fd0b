"""TT205: its page and search are in `rule`."""
