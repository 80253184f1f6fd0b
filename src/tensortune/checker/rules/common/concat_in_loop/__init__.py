"""TT103: an array that grows by concatenation in a loop."""
