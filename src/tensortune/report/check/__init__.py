"""The reports of `tensortune check`."""
