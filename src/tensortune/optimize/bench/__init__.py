"""Time models against each other."""
