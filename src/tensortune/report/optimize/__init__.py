"""The reports of `tensortune optimize` and `compare`."""
