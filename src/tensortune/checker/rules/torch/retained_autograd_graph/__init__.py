"""TT505: losses that a loop keeps together with their autograd graphs."""
