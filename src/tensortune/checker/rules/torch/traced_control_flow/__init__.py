"""TT501: its page and search are in `rule`."""
