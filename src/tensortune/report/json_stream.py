"""Write a JSON document whose long arrays are iterators, which `json` cannot."""

import json
from collections.abc import Iterable, Iterator

Object = dict[str, object]


def fields(record: object, *names: str) -> Object:
    """Pick the attributes that a report shows under their own names."""
    return {name: getattr(record, name) for name in names}


def stream(document: object) -> Iterator[str]:
    """Yield the text of `json.dumps(document, indent=2)`, and a line feed."""
    yield from _pieces(document, "\n")
    yield "\n"


def _pieces(value: object, margin: str) -> Iterator[str]:
    inner = margin + "  "
    if isinstance(value, dict):
        members = ((f"{json.dumps(key)}: ", _pieces(item, inner)) for key, item in value.items())
        return _enclosed("{}", members, margin)
    if isinstance(value, list):
        return _enclosed("[]", (("", _pieces(item, inner)) for item in value), margin)
    if isinstance(value, Iterator):
        return _enclosed("[]", ((_whole(item, inner), ()) for item in value), margin)
    return iter([_whole(value, margin)])


def _whole(value: object, margin: str) -> str:
    return json.dumps(value, indent=2).replace("\n", margin)


def _enclosed(
    brackets: str, members: Iterable[tuple[str, Iterable[str]]], margin: str
) -> Iterator[str]:
    before = brackets[0]
    for start, rest in members:
        yield f"{before}{margin}  {start}"
        yield from rest
        before = ","
    yield margin + brackets[1] if before == "," else brackets
