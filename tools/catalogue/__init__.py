"""The steps behind tools/derive_catalogue.py."""
