"""TT401: Keras's `predict` on a few samples in each iteration."""
