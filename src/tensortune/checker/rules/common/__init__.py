"""Rules that apply to several frameworks."""
