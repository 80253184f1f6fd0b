"""Write a name of TensorFlow's in the way that a file imports it."""

import ast
from collections.abc import Iterator

from tensortune.checker.edits.imports import LocalName, imported_by, is_bound_at, with_import
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.catalogue import short_name
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.names import lookup
from tensortune.checker.semantic.points_to.objects import External
from tensortune.checker.semantic.program import File
from tensortune.checker.semantic.query.memo import memoized

USUAL_NAMES = ("tf", "tensorflow", "tf1", "tfv1")


def local_tf_name(syntax: Syntax, file: File, at: ast.AST, *wanted: str) -> LocalName | None:
    """Return how to write the first of some names below `tensorflow`, adding an import if need be.

    An alias of any of them will do, such as `AUTOTUNE = tf.data.AUTOTUNE`.
    """
    found = []
    for name, meaning in _names(syntax, file, at):
        if meaning in wanted:
            found.append(name)
        prefix = f"{meaning}." if meaning else ""
        if wanted[0].startswith(prefix):
            found.append(f"{name}.{wanted[0].removeprefix(prefix)}")
    if not found:
        return with_import(syntax, at, "tensorflow", wanted[0])
    shortest = min(found, key=lambda text: text.count("."))
    return LocalName(shortest, [], at, f"tensorflow.{wanted[0]}")


def _names(syntax: Syntax, file: File, at: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield the names at a node that stand for TensorFlow or a part of it, with which part."""
    scopes, module = syntax.scopes, file.body(0).frame
    for name in _candidates(file):
        bindings = scopes.bindings(name, at)
        if scopes.binding_scope(name, at) is scopes.module:
            fulls = [o.name if type(o) is External else "" for o in lookup(module, name)]
        else:
            fulls = [imported_by(binding) for binding in bindings]
        meanings = {"" if full == "tensorflow" else short_name(full) for full in fulls}
        meaning = meanings.pop() if len(meanings) == 1 else None
        if meaning is not None and (not bindings or is_bound_at(syntax, bindings, at)):
            yield name, meaning


@memoized
def _candidates(file: File) -> list[str]:
    """Return the names by which a file may know TensorFlow or a part of it."""
    module = file.body(0).frame
    aliases = [
        name
        for name, bound in module.body.code.bindings.items()
        if module.terms[bound[0]][0] in (Tag.IMPORT, Tag.ATTR)
        and module.terms[bound[0]][2] in ("tensorflow", "v1", "v2", "data", "AUTOTUNE", "tf")
    ]
    return list(dict.fromkeys([*USUAL_NAMES, *aliases]))
