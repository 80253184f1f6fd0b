"""`tensortune optimize` and `compare`: build, verify and time models."""
