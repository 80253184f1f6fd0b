"""TT303: its page and search are in `rule`."""
