"""Find the places at which a plain trace of a model would be wrong."""
