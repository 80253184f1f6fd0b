"""Python's built-ins and standard library. Their tables are in `semantic/stdlib.py`."""
