"""TT103: its page and search are in `rule`."""
