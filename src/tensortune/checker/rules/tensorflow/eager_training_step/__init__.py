"""TT304: its page and search are in `rule`."""
