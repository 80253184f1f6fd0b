"""One run of `check`: find and load the files, run the rules, cache, and apply fixes."""
