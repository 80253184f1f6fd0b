"""Points-to analysis: the abstract objects that each value may be."""
