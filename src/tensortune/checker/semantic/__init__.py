"""The semantic layer: what a value may be, where it goes, and who calls whom.

Start with `program`, which has the data model. The other modules are queries on it, computed on
demand and memoized. They know only Python: libraries plug in through `framework`.
"""
