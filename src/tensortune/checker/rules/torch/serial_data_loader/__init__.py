"""TT506: its page and search are in `rule`."""
