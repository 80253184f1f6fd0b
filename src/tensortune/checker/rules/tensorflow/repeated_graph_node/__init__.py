"""TT101: its page and search are in `rule`."""
