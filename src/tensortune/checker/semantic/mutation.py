"""Side effects: which code rebinds an attribute, or mutates an object that other code can see."""

from tensortune.checker.frontend.ir import OTHER_STORE, OWN_STORE, Scope, Tag
from tensortune.checker.semantic.calls import argument_for, callee_frames
from tensortune.checker.semantic.classes import model_classes
from tensortune.checker.semantic.containers import aliases, changes_in_place
from tensortune.checker.semantic.program import Body, File, Group, Value
from tensortune.checker.semantic.query.memo import fixpoint, memoized


def _is_builder(body: Body) -> bool:
    """Whether a method runs once for each object, as `__init__` and Keras's `build` do."""
    is_named = any(body.name == base.build_method for base in body.program.frameworks.model_classes)
    bases = model_classes(body.owner) if is_named and body.owner else []
    return body.name == "__init__" or any(body.name == base.build_method for base in bases)


def alterations(value: Value) -> list[Value]:
    """Return the terms of its own body that alter an object or assign to a variable."""
    found = list(changes_in_place(value))
    for alias in aliases(value):
        found += [r for r in alias.readers if r.method == "shuffle" and not r.readers]
        for reader in filter(is_assignment, alias.readers):
            subject = 0 if reader.tag == Tag.ATTR else 1
            if alias.index in reader.inputs[subject : subject + 1]:
                found.append(reader)
    return found


def is_assignment(term: Value) -> bool:
    """Whether it is `variable.assign` or `tf.assign(...)`, or one of their kin."""
    function = term.callee if term.tag == Tag.CALL else term
    return function.name in term.program.frameworks.assignments


@fixpoint([])
def altering_calls(value: Value) -> list[Value]:
    """Return the calls in its own body that hand an object to a function which alters it."""
    held = dict.fromkeys(aliases(value))
    calls = [reader for alias in held for reader in alias.readers if reader.tag == Tag.CALL]
    return [
        call
        for call in calls
        if any(
            alterations(parameter) or altering_calls(parameter)
            for frame in callee_frames(call, for_result=True)
            for parameter in frame.tagged(Tag.PARAM)
            if argument_for(parameter) in held
        )
    ]


@memoized
def attribute_rebinders(group: Group, name: str) -> list[Body]:
    """Return the bodies that may set an attribute again, on an object that is already built."""
    bodies = [*group.mentioning(OWN_STORE + name), *group.mentioning(OTHER_STORE + name)]
    return [body for body in bodies if body.scope != Scope.CLASS and not _is_builder(body)]


@memoized
def alterations_by_name(file: File, name: str, tag: int) -> list[Value]:
    """Return the terms of a file that alter whatever an attribute or outer variable holds."""
    return [
        alteration
        for body in file.mentioning(name)
        if not _is_builder(body)
        for read in body.frame.named(name, tag)
        for alteration in alterations(read)
    ]
