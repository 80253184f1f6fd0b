"""Find the calls of a method on one receiver, by how that is spelt and whatever its type."""

from collections.abc import Hashable

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.program import Body, Frame, Value
from tensortune.checker.semantic.query.memo import memoized


def called_on(value: Value, method: str, body: Body | None = None) -> list[Value]:
    """Return in order the calls of a method on what is spelt like a value, in any one body."""
    body = body or value.body
    if method not in body.by_name:
        return []
    chaining = body.program.frameworks.chaining_methods
    while value.method in chaining and value.method != method:
        value = value.receiver
    if value.method == method:
        return [value]
    frame = value.frame if body is value.body else body.frame
    own = frame.bound_to(value.identifier) if value.tag == Tag.FREE else []
    return _called_on_any(frame, method, *(each.name or each for each in (value, *own)))


@memoized
def _called_on_any(frame: Frame, method: str, *keys: Hashable) -> list[Value]:
    calls = {call for key in keys for call in _calls_by_receiver(frame, method).get(key, ())}
    return sorted(calls, key=lambda call: call.index)


@memoized
def _calls_by_receiver(frame: Frame, method: str) -> dict[Hashable, list[Value]]:
    """Sort the calls of a method by their receivers, also as those are before any `.to(...)`."""
    found: dict[Hashable, list[Value]] = {}
    for call in (call for read in frame.named(method, Tag.ATTR) for call in read.calls):
        forms = [call.receiver]
        while forms[-1].method in frame.program.frameworks.chaining_methods:
            forms.append(forms[-1].receiver)
        if forms[-1].tag == Tag.LOOP_PHI:
            forms += forms[-1].operands[:1]
        for form in forms:
            found.setdefault(form.name or form, []).append(call)
    return found
