"""The reports of `tensortune graph`."""
