"""Whether edited code can run. A fixer offers no edit, safe or unsafe, that fails its test here."""
