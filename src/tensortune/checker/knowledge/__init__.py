"""What the analysis knows about frameworks and libraries, as tables."""
