"""Memoization, fixpoints and limits for the queries of the analysis."""
