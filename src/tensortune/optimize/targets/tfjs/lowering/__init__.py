"""Turn a node into operations, if tuned kernels can do all that it does."""
