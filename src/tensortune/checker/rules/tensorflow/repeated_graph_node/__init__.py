"""TT101: an op that a loop adds to the graph, or computes, again and again."""
