"""TT301: its page and search are in `rule`."""
