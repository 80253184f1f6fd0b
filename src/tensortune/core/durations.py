"""Format a time as people read it."""


def duration(seconds: float) -> str:
    """Format seconds as in `0.12 ms`, `42 s` or `2 h 30 min`."""
    if seconds >= 3570:
        return "{} h {} min".format(*divmod(round(seconds / 60), 60))
    if seconds >= 99.5:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    decimals = 0 if value >= 9.95 else 1 if value >= 0.995 else 2
    return f"{value:.{decimals}f} {unit}"


def short_time(seconds: float) -> str:
    """Format as `duration` does, but down to the microseconds that nodes and small models take."""
    microseconds = seconds * 1e6
    if microseconds >= 99.5:
        return duration(seconds)
    return f"{microseconds:.{1 if microseconds < 9.95 else 0}f} \N{MICRO SIGN}s"
