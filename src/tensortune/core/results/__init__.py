"""Each command's results, as the plain data that reports are written from."""
