"""Whether a `DataLoader` still works with worker processes."""

import ast

from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.rules.torch.serial_data_loader.dataset_io import moves_to_device
from tensortune.checker.semantic.calls import callback_targets, enter
from tensortune.checker.semantic.classes import class_members
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import Instance
from tensortune.checker.semantic.program import Arguments, Value
from tensortune.core.graphs import breadth_first


def can_have_workers(loader: Value, call: ast.Call, syntax: Syntax) -> bool:
    """Whether a worker process can import the script, unpickle the dataset and make a batch."""
    file, collate = loader.body.file, loader.arguments.get(None, "collate_fn")
    if is_mentioned_with(file, torch_api.DEFAULT_DEVICE_SETTERS) or _runs_on_import(call, syntax):
        return False
    targets = callback_targets(collate, Arguments(spread=(loader,))) if collate else []
    frames = list(filter(None, (enter(loader, target) for target in targets)))
    if any(moves_to_device(each) for frame in frames for each in frame.tagged(Tag.CALL)):
        return False
    return not any(map(_cannot_be_pickled, breadth_first(loader.argument_values, _made_of)))


def _runs_on_import(call: ast.Call, syntax: Syntax) -> bool:
    """Whether a call is at the top level of a script, outside `if __name__ == "__main__":`.

    A worker that is not forked imports the script again, and may not start workers itself.
    """
    if syntax.source.cell_at(call.lineno) or syntax.scopes.of(call) is not syntax.tree:
        return False
    tests = [up.test for up in syntax.ancestors(call) if isinstance(up, ast.If)]
    return not any("__name__" in syntax.code(test) for test in tests)


def _made_of(part: Value) -> list[Value]:
    """Return the values that would be pickled together with one."""
    if part.tag == Tag.CALL:
        return [*part.argument_values, *_attributes(part), *definitions(part)]
    return part.operands if part.tag == Tag.CONTAINER else list(definitions(part))


def _cannot_be_pickled(term: Value) -> bool:
    """Whether it makes a lambda, a local function or an open file."""
    if function := term.defined_function:
        return function.name == "lambda" or bool(function.parent and function.parent.parent)
    makers = library_names(term.callee) if term.tag == Tag.CALL else []
    return not torch_api.OPEN_HANDLES.isdisjoint(makers)


def _attributes(made: Value) -> list[Value]:
    classes = [pointee.cls for pointee in made.points_to if type(pointee) is Instance]
    members = [member for cls in classes for member in class_members(cls, "__init__")]
    methods = filter(None, (member.defined_function for member in members))
    return [store.stored for method in methods for store in method.frame.tagged(Tag.STORE_ATTR)]
