"""Which loops reach a site, and what changes from one iteration to the next."""
