"""Editing of syntax trees that all fixes share."""
