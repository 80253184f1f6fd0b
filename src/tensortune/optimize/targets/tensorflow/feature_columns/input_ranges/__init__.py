"""Derive the values to verify on from the matched columns."""
