"""Match the feature columns in a graph, and replace them by a few fused lookups."""
