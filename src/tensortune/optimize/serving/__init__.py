"""Choose how a verified model is served, and write that down for Triton Inference Server."""
