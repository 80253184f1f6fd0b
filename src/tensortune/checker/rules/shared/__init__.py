"""Searches and fixes that rules of several frameworks use."""
