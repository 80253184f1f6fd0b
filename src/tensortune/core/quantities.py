"""Format counts, sizes, shares and shapes as people read them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Put a number before a noun, as in `1 file` or `2,048 files`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def scaled(number: float, unit: str = "") -> str:
    """Give three digits and a decimal prefix, as in `25.6 M` or `102 MB`."""
    prefixes = ["", *"kMGTPE"]
    while number >= 999.5 and prefixes[1:]:
        number, prefixes = number / 1000, prefixes[1:]
    return f"{number:.3g} {prefixes[0]}{unit}".strip()


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def shown_shape(shape: Sequence[int | str | None] | None) -> str:
    if shape is None:
        return "[unknown rank]"
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Join the first names, and count the others: `a, b, c and 2 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def elided(names: Sequence[str], most: int, ellipsis: str = "...") -> str:
    """Join the first names, and mark any others with an ellipsis: `a, b, ...`."""
    return ", ".join([*names[:most], ellipsis] if len(names) > most else names)
