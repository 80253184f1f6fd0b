"""Rewrites of a frozen graph."""
