"""Unique names for a model's nodes and values."""


class Names:
    """Hands out each name once. A name's first repeat gets the separator and the number `first`."""

    def __init__(self, separator: str = "#", first: int = 2) -> None:
        self._separator, self._first = separator, first
        self._next: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        name = wanted
        while name in self._next:
            name = f"{wanted}{self._separator}{self._next[wanted]}"
            self._next[wanted] += 1
        self._next[name] = self._first
        return name
