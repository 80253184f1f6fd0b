"""Proofs that a fix keeps a program's results, and so is safe.

`interpreter` runs a whole program on abstract `values`, with the models in `libraries`, and records
`events`. `execution` indexes that record. Each `prove_*` function queries it, and raises
`UnprovenError` at the first condition that fails or the first code that is not understood.
"""
