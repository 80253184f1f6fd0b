"""TT202: its page and search are in `rule`."""
