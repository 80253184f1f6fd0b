"""Proofs that a fix keeps results. What is not understood ends a proof."""
