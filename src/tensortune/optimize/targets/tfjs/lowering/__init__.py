"""Lower a node to the operations of the tuned WebGL kernels, if they can do all that it does."""
