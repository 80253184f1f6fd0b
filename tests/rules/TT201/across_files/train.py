"""Batches."""

import data

rows, count = data.load([1, 2, 3])
batches = rows.batch(8)
