"""TT204: its page and search are in `rule`."""
