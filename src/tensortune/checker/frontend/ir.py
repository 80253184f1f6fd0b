"""The intermediate representation (IR): a file in SSA form, without its syntax tree.

A file has one *body* for the module, and one for each class and function. A body is a list of
*terms*, its SSA instructions, in the order of execution. Local names are gone: a use holds the
index of the term that reaches it. In place of basic blocks, nested *regions* mark the ranges of
terms that a loop, a branch or a `with` holds. `tools/show_ir.py` prints all this.

Everything is plain data, and each body is encoded on its own so that most are never decoded.
"""

import marshal
from collections.abc import Sequence
from typing import Any, Final, NamedTuple


class Tag:
    """The kinds of term. Plain integers, because an enum costs too much in the inner loops."""

    # Each comment says what the three fields hold: operands; label; extra.
    FREE: Final = 0  # none; a name that an outer scope binds
    ATTR: Final = 1  # base, then the store in this body that reaches it, if any; name; its end
    IMPORT: Final = 2  # none; last name; [dots, module, name taken from the module or ""]
    STORE_ATTR: Final = 3  # base, value; name
    STORE_NAME: Final = 4  # value; a global or nonlocal name
    STORE_ITEM: Final = 5  # base, key, value; none; the span of a plain assignment
    CONST: Final = 6  # none; the value
    PARAM: Final = 7  # none; name; annotation
    ITEM: Final = 8  # base, key, then the store in this body that reaches it, if any
    OP: Final = 9  # operands; a symbol such as "+", "==", "not", "slice", "format" or "star";
    # for a sum that is assigned, the statement's span
    CONTAINER: Final = 10  # elements, or keys and values in turn; "list", "tuple", "set" or "dict"
    COMPREHENSION: Final = 11  # element, or key and value; as CONTAINER, or "generator"; first loop
    CALL: Final = 12  # callee, arguments; names of the last arguments, or DECORATOR; span
    FUNCTION: Final = 13  # defaults; its body's number; the parameters that have them
    CLASS: Final = 14  # bases; its body's number
    PHI: Final = 15  # alternatives; the test that picks the first of two, if there is one
    ELEMENT: Final = 16  # iterable; its loop
    LOOP_PHI: Final = 17  # the values before a loop and at each iteration's end; name; its loop
    UNPACK: Final = 18  # sequence; position, or None if unknown
    ENTER: Final = 19  # context manager
    ANNOTATED: Final = 20  # the value, if any; annotation
    RETURN: Final = 21  # value
    YIELD: Final = 22  # value
    OPAQUE: Final = 23  # whatever it was computed from

    LAST_NAMED: Final = IMPORT
    """Terms up to this tag read the name in their label."""


Term = tuple[int, Sequence[int], Any, Any]
"""One SSA instruction: its tag, the indices of its operands, its label and its extra field."""
Span = tuple[int, int, int, int]
"""Line, column, end line and end column. Lines count from 1; columns are code points from 0."""

DECORATOR: Final = "@"
"""The label of a CALL that applies a decorator."""
SPREAD_KEYWORDS: Final = "**"
"""The keyword name of `**kwargs` in a CALL."""
STAR_IMPORT: Final = "*"
MUTATORS: Final = frozenset(
    "add append appendleft clear discard extend insert pop popitem popleft remove reverse "
    "setdefault sort update".split()
)
"""The methods that change a built-in container in place."""


class Block:
    """The kinds of region."""

    FOR: Final = 0
    WHILE: Final = 1
    THEN: Final = 2
    ELSE: Final = 3
    HANDLER: Final = 4
    WITH: Final = 5
    TRY: Final = 6


class Exit:
    """How a block ends on every path."""

    FALLS_THROUGH: Final = 0
    CONTINUE: Final = 1
    BREAK: Final = 2
    RETURN: Final = 3
    RAISE: Final = 4


class Region(NamedTuple):
    """A loop, branch, `try` or `with` block. It holds the terms from `first` up to `end`."""

    kind: int
    parent: int
    control: int
    """The iterable, test, exception type or context manager."""
    first: int
    end: int
    line: int
    column: int
    exit: int


class Code(NamedTuple):
    """A decoded body. A function's first terms are its parameters."""

    terms: list[Term]
    regions: list[Region]
    bindings: dict[str, list[int]]
    """The terms that other bodies can reach by name."""
    shared: Sequence[str]
    """The names that this body binds and an inner function rebinds."""
    positional: int
    parameters: int
    star: int
    """The position of `*args`, or -1."""
    double_star: int
    returns: str | None
    """The return annotation."""

    @classmethod
    def decode(cls, data: bytes, shared: dict[tuple[int, ...], tuple[int, ...]]) -> "Code":
        """Decode a body. Equal tuples of operands are interned in `shared`: there are millions."""
        terms, regions, *rest = marshal.loads(data)
        share = shared.setdefault
        terms = [
            (tag, share(key := tuple(inputs), key), label, extra)
            for tag, inputs, label, extra in terms
        ]
        return cls(terms, [tuple.__new__(Region, region) for region in regions], *rest)


class Scope:
    """The kinds of body."""

    MODULE: Final = 0
    CLASS: Final = 1
    FUNCTION: Final = 2


BodyHeader = tuple[str, int, int, int, int, int]
"""Name, scope, the parent's number, the parent's term that defines it, line and column."""

OWN_STORE: Final = "="
"""Prefixes a name in `ModuleIR.mentions` that a class binds, or a method stores on `self`."""
OTHER_STORE: Final = "!"
"""Prefixes a name that is stored on any other object, or rebound in an outer scope."""
GLOBAL: Final = "."
"""Prefixes a name that a module defines, other than by importing it under that same name."""
SUBCLASS: Final = "^"
"""Prefixes the name of a base class, for the bodies of the classes that list it."""
IN_LOOP: Final = "@"
"""Prefixes a name, perhaps an import's, that a loop calls. Alone, it stands for a parameter."""
LOOPED_METHOD: Final = ":"
"""Prefixes a method that a loop calls on local data."""


class ModuleIR(NamedTuple):
    """A file's IR: an index of its names, and its encoded bodies. Body 0 is the module."""

    headers: list[BodyHeader]
    mentions: dict[str, list[int]]
    """For each name, the bodies that read it as a variable, attribute or import."""
    imports: list[tuple[int, str, str]]
    """Each as its leading dots, its module, and the name taken from that, if any."""
    properties: list[str]
    """The names of the properties that call something."""
    bodies: list[bytes]
    aliases: dict[str, list[str]]
    """For an imported name, the other names that the module gives it. `mentions` counts both."""

    def packed(self) -> "PackedIR":
        """Encode the index too.

        Most names are mentioned by the same few bodies, so equal lists become one tuple.
        """
        shared: dict[tuple[int, ...], tuple[int, ...]] = {}
        lists = zip(self.mentions, map(tuple, self.mentions.values()), strict=True)
        mentions = {name: shared.setdefault(bodies, bodies) for name, bodies in lists}
        header = marshal.dumps((self.headers, mentions, self.properties, self.aliases))
        return PackedIR(self.imports, header, self.bodies)


class PackedIR(NamedTuple):
    """A `ModuleIR` as it travels between processes and to the cache. Linking needs only imports."""

    imports: list[tuple[int, str, str]]
    header: bytes
    bodies: list[bytes]

    @property
    def size(self) -> int:
        return len(self.header) + sum(map(len, self.bodies))

    def unpacked(self) -> ModuleIR:
        headers, mentions, properties, aliases = marshal.loads(self.header)
        return ModuleIR(headers, mentions, self.imports, properties, self.bodies, aliases)


Stem = tuple[str, ...]
"""The path of a module or folder without `.py`, starting with the name of the project's root."""


class LinkedFile(NamedTuple):
    """A file's IR, with its place in the project and the targets of its imports."""

    ir: PackedIR
    stem: Stem
    """For an `__init__.py`, its folder's."""
    imports: dict[tuple[int, str], Stem]
    """What each import means, by its dots and module, if that lies in the project."""


Component = dict[str, LinkedFile]
"""Files, by path, that imports or a common folder connect. Values never leave their component."""
