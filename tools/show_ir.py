"""Print the IR of a Python file or notebook, or what the analysis knows about one place in it.

    python tools/show_ir.py train.py
    python tools/show_ir.py train.py --at 12       # every call and attribute on line 12
    python tools/show_ir.py train.py --at 12:9     # only the innermost one at that column

`%3` is value 3 of the body at hand, and `step%3` is value 3 of the body `step`. The IR keeps no
place for a bare name: point at the call that takes it. Lines and columns count from 1, and a
notebook's lines run through all its code cells.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tensortune.checker.engine.declared_versions import DeclaredReleases
from tensortune.checker.engine.deep_recursion import run_deep
from tensortune.checker.engine.files.discovery import discover
from tensortune.checker.engine.files.roots import absolute, find_root
from tensortune.checker.engine.linker import link
from tensortune.checker.engine.loader import load
from tensortune.checker.engine.rule_runner import build_program
from tensortune.checker.engine.settings import Settings, SettingsTree
from tensortune.checker.frontend.ir import Block, Exit, Region, Scope, Tag
from tensortune.checker.loops.invariance import iteration_of
from tensortune.checker.loops.loops import Loop, repetitions
from tensortune.checker.semantic.calls import resolve_callees
from tensortune.checker.semantic.framework import Transform
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.program import Arguments, Body, File, Frame, Value
from tensortune.checker.semantic.query.limits import CutShortError
from tensortune.core.errors import UsageError


def constant_names(cls: type) -> dict[int, str]:
    """Map the integers of `Tag` and its kin to their names. The first name of each wins."""
    members = reversed(vars(cls).items())
    return {number: name for name, number in members if name.isupper()}


TAGS, BLOCKS, EXITS, SCOPES = map(constant_names, (Tag, Block, Exit, Scope))
OPERAND_NAMES = {
    Tag.ATTR: ("base", "stored"),
    Tag.ITEM: ("base", "key", "stored"),
    Tag.STORE_ATTR: ("base", "stored"),
    Tag.STORE_NAME: ("stored",),
    Tag.STORE_ITEM: ("base", "key", "stored"),
    Tag.CALL: ("callee",),
    Tag.ELEMENT: ("iterable",),
    Tag.UNPACK: ("base",),
    Tag.ENTER: ("manager",),
    Tag.RETURN: ("returned",),
    Tag.YIELD: ("returned",),
}
"""The accessors of `Value` that read each tag's first operands."""


def operand_names(value: Value) -> list[str]:
    """Return a name for each operand; an empty one for those that go by position."""
    count = len(value.inputs)
    if value.is_decoration:
        return ["callee", "decorated"]
    if value.tag == Tag.LOOP_PHI:
        return ["initial" if index < value.index else "update" for index in value.inputs]
    first = OPERAND_NAMES.get(value.tag, ())[:count]
    last = value.keyword_names if value.tag == Tag.CALL else ()
    return [*first, *[""] * (count - len(first) - len(last)), *last]


def format_label(value: Value) -> str:
    match value.tag:
        case Tag.CONST | Tag.OP:
            return repr(value.label)
        case Tag.IMPORT:
            dots, module, name = value.import_parts
            return "." * dots + ".".join(filter(None, [module, name]))
        case Tag.PARAM if value.annotation:
            return f"{value.identifier}: {value.annotation}"
        case Tag.FUNCTION | Tag.CLASS:
            return value.body.file.body(value.body_number).name
        case Tag.PHI if value.test_index is not None:
            return f"if %{value.test_index}"
        case Tag.CALL | Tag.ELEMENT:
            return ""
    return "" if value.label is None else str(value.label)


def format_value(value: Value) -> str:
    """Write one value as an instruction, such as `%4 = CALL callee=%2 %3 axis=%1`."""
    named = zip(operand_names(value), value.inputs, strict=True)
    operands = [f"{name}=%{index}" if name else f"%{index}" for name, index in named]
    words = [f"%{value.index} =", TAGS[value.tag], format_label(value), *operands]
    return " ".join(filter(None, words))


def format_region(region: Region) -> str:
    control = f" %{region.control}" if region.control >= 0 else ""
    ending = f", ends in {EXITS[region.exit]}" if region.exit else ""
    return f"{BLOCKS[region.kind]}{control}:  # line {region.line}{ending}"


def extent(value: Value) -> tuple[tuple[int, int], tuple[int, int]] | None:
    """Return where a value starts and ends, as line and column from 0, if the IR keeps that."""
    if value.tag == Tag.ATTR and value.extra:
        line, end = value.extra
        return (line, end - len(value.identifier)), (line, end)
    if value.tag in (Tag.CALL, Tag.OP, Tag.STORE_ITEM) and value.span:
        return tuple(value.span[:2]), tuple(value.span[2:])
    return None


def values_of(body: Body) -> list[Value]:
    return list(map(body.frame.value, range(len(body.code.terms))))


def format_body(body: Body) -> Iterator[str]:
    """Yield a body's values in order, indented under the regions that hold them."""
    yield f"{SCOPES[body.scope].lower()} {body.name}  # line {body.line}"
    depths, opening = {-1: 1}, defaultdict(list)
    for number, region in enumerate(body.code.regions):
        depths[number] = depths[region.parent] + 1
        opening[region.first].append("  " * depths[region.parent] + format_region(region))
    for value in values_of(body):
        yield from opening[value.index]
        notes = [f"line {value.line}"] if extent(value) else []
        notes += [f"bound to {name}" for name in body.names_of.get(value.index, ())]
        comment = f"  # {', '.join(notes)}" if notes else ""
        yield "  " * depths[body.innermost_regions[value.index]] + format_value(value) + comment
    yield from opening[len(body.code.terms)]


def format_object(thing: object) -> str:
    """Write a pointee, or one of its fields."""
    match thing:
        case Value():
            return f"{thing.body.name}%{thing.index}"
        case Body():
            return f"{thing.name} at {thing.file.path}:{thing.line}"
        case Transform():
            return type(thing).__name__
        case tuple() if hasattr(thing, "_fields"):
            shown = [f for f in thing if f is not None and not isinstance(f, Frame | Arguments)]
            return f"{type(thing).__name__}({', '.join(map(format_object, shown))})"
        case tuple():
            return "/".join(thing)  # A module's stem.
    return str(thing)


def format_loop(loop: Loop) -> str:
    body = loop.frame.body
    if loop.region:
        return f"{BLOCKS[loop.region.kind].lower()} loop at {body.file.path}:{loop.region.line}"
    if loop.is_handler:
        return f"request handler {format_object(body)}"
    return f"mapping call at {body.file.path}:{loop.frame.value(loop.first).line}"


def facts_about(value: Value, site: Value) -> Iterator[str]:
    """Yield the answers of the core queries. `value` is `site` itself, or one of its operands."""
    yield f"points to: {', '.join(map(format_object, value.points_to)) or 'nothing'}"
    if names := library_names(value):
        yield f"library names: {', '.join(names)}"
    if value.tag == Tag.CALL:
        callees = [format_object(target.callee) for target in resolve_callees(value)]
        yield f"callees: {', '.join(callees) or 'none'}"
    if function := value.defined_function:
        callers = [f"{call.body.file.path}:{call.line}" for call in function.callers or ()]
        yield f"callers: {', '.join(callers) or 'none'}"
    for repetition in repetitions(site, with_handlers=True):
        as_seen = repetition.site.frame.value(value.index)
        variance = iteration_of(repetition.loop).variance(as_seen).name.lower()
        way = "".join(f", through {frame.body.name}" for frame in reversed(repetition.frames))
        yield f"in the {format_loop(repetition.loop)}{way}: {variance}"


def explain(value: Value, site: Value, indent: str) -> Iterator[str]:
    yield indent + format_value(value)
    try:
        yield from (f"{indent}  {fact}" for fact in facts_about(value, site))
    except CutShortError as cut:
        yield f"{indent}  cut short: {cut.limit.reason}"


def values_at(bodies: list[Body], line: int, column: int | None) -> list[Value]:
    """Return the values that start on a line, or the innermost one around a column of it."""
    placed = {value: at for body in bodies for value in values_of(body) if (at := extent(value))}
    if column is not None:
        around = [v for v, (start, end) in placed.items() if start <= (line, column - 1) < end]
        around.sort(key=lambda value: (placed[value][0], -value.index))
        return around[-1:]
    found = [value for value, (start, _) in placed.items() if start[0] == line]
    for body in bodies:
        if body.parent and body.line == line:
            found += [body.definition, *body.frame.tagged(Tag.PARAM)]
    # An attribute that a listed value reads is shown as its operand.
    operands = {operand for value in found for operand in value.operands}
    return [value for value in found if value.tag != Tag.ATTR or value not in operands]


def load_file(path: Path, root: Path, *, with_project: bool) -> File:
    """Lower a file as `check` does, and link it to the rest of its project if that is wanted."""
    if not path.is_relative_to(root):
        raise UsageError(f"{path} does not lie in {root}.")
    others = []
    if with_project:
        others = discover(root, {path}, SettingsTree(root, {}, Settings()).excluded_in).files
    loaded = load(sorted({path, *others}), {}, 1, lambda count: None)
    if problem := loaded[path].problem:
        if loaded[path].ir is None:
            raise UsageError(f"{path} was not read: {problem[1]}.")
        print(f"{path} was partly read: {problem[1]}.", file=sys.stderr)
    irs = {p.relative_to(root).as_posix(): each.ir for p, each in loaded.items() if each.ir}
    name = path.relative_to(root).as_posix()
    component = next(each for each in link(root.name, irs) if name in each)
    program = build_program(component, DeclaredReleases(root))
    return next(file for group in program.groups for file in group.files if file.path == name)


def render(options: argparse.Namespace) -> str:
    path = absolute(options.file)
    root = absolute(options.project) if options.project else find_root(path)
    file = load_file(path, root, with_project=options.at is not None)
    bodies = list(map(file.body, range(len(file.ir.headers))))
    if options.at is None:
        return "\n\n".join("\n".join(format_body(body)) for body in bodies)
    paragraphs = []
    for site in values_at(bodies, *options.at):
        lines = [f"in {site.body.name}:", *explain(site, site, "  ")]
        for operand in dict.fromkeys(site.operands):
            if operand.tag != Tag.CONST:
                lines += explain(operand, site, "    ")
        paragraphs.append("\n".join(lines))
    if not paragraphs:
        raise UsageError("The IR has no call, attribute or definition there.")
    return "\n\n".join(paragraphs)


def parse_place(text: str) -> tuple[int, int | None]:
    found = re.fullmatch(r"(\d+)(?::(\d+))?", text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is not LINE or LINE:COLUMN")
    return int(found[1]), int(found[2]) if found[2] else None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--at", type=parse_place, metavar="LINE[:COLUMN]", help="explain the values at this place"
    )
    parser.add_argument(
        "--project", type=Path, metavar="FOLDER", help="its root (default: as `check` finds it)"
    )
    try:
        print(run_deep(render, parser.parse_args()))
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
