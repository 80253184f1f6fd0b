"""TT302: its page and search are in `rule`."""
