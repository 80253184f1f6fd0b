"""Whether the small edits of the PyTorch rules leave code that runs."""

import ast

from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.knowledge import torch
from tensortune.checker.knowledge.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.model.autograd import ARITHMETIC, views
from tensortune.checker.model.calls import callback_targets, enter
from tensortune.checker.model.classes import class_members
from tensortune.checker.model.company import is_mentioned_with
from tensortune.checker.model.containers import elements_of
from tensortune.checker.model.definitions import definitions
from tensortune.checker.model.items import expressions
from tensortune.checker.model.loaders import moves_to_device
from tensortune.checker.model.names import library_names
from tensortune.checker.model.origins import Instance, is_a, kind_of
from tensortune.checker.model.program import Arguments, Value
from tensortune.checker.model.walks import reachable
from tensortune.checker.summary import Tag


def can_wrap_in_array(maker: Value, given: Value) -> bool:
    """NumPy refuses tensors that need gradients, and makes float64 of Python's floats."""
    kinds = set(map(kind_of, elements_of(given)))
    is_typed = f"torch.{maker.operand(0).name}" not in torch.TENSOR_MAKERS or "dtype" in maker.label
    return Kind.TORCH not in kinds and (is_typed or kinds.isdisjoint((Kind.FLOAT, Kind.LIST)))


def can_detach(loss: Value) -> bool:
    """Whether no path is shown to leave a Python number or a container in the loss."""
    terms = definitions(loss)
    is_written = any(term.tag in (Tag.CONST, Tag.DISPLAY, Tag.GATHER) for term in terms)
    return not is_written and not is_a(loss, (*SCALARS, *CONTAINERS, Kind.ARRAY))


def can_run_without_gradients(forward: Value) -> bool:
    """Whether the file may import PyTorch, and no weight changes a view of the output in place."""
    if "torch" not in forward.body.file.packages and "tensorflow" in forward.program.packages:
        return False  # A file that serves several backends must load with any one of them.
    readers = [r for view in views(forward.merged) for r in view.readers if r.operand(0) is view]
    methods = [r for r in readers if r.tag == Tag.ATTR and r.label.endswith("_")]
    changes = [call for method in methods for call in method.readers]
    changes += [reader for reader in readers if reader.is_op(*ARITHMETIC) and _is_view(reader)]
    return not any(_is_weight(operand) for change in changes for operand in change.operands[1:])


def _is_view(operator: Value) -> bool:
    """A summary spells `*=` as `*`. Either is allowed on a tensor that is no view."""
    left = operator.operand(0)
    return left.tag == Tag.ITEM or left.method in torch.VIEWS


def _is_weight(value: Value) -> bool:
    makers = [term.operand(0).name for term in expressions(value) if term.tag == Tag.CALL]
    return "Parameter" in makers or (value.tag == Tag.ATTR and value.label in ("weight", "bias"))


def can_have_workers(loader: Value, call: ast.Call, syntax: Syntax) -> bool:
    """Whether a worker process can import the script, unpickle the dataset and make a batch."""
    file, collate = loader.body.file, loader.arguments.get(None, "collate_fn")
    if is_mentioned_with(file, torch.DEFAULT_DEVICE_SETTERS) or _runs_on_import(call, syntax):
        return False
    targets = callback_targets(collate, Arguments(spread=(loader,))) if collate else []
    frames = list(filter(None, (enter(loader, target) for target in targets)))
    if any(moves_to_device(each) for frame in frames for each in frame.tagged(Tag.CALL)):
        return False
    return not any(map(_cannot_be_pickled, reachable(loader.operands[1:], _made_of)))


def _runs_on_import(call: ast.Call, syntax: Syntax) -> bool:
    """A worker that is not forked imports the script again, and may not start workers itself."""
    if syntax.source.cell_at(call.lineno) or syntax.scopes.of(call) is not syntax.tree:
        return False
    tests = [up.test for up in syntax.ancestors(call) if isinstance(up, ast.If)]
    return not any("__name__" in syntax.code(test) for test in tests)


def _made_of(part: Value) -> list[Value]:
    if part.tag == Tag.CALL:
        return [*part.operands[1:], *_attributes(part), *definitions(part)]
    return part.operands if part.tag == Tag.DISPLAY else list(definitions(part))


def _cannot_be_pickled(term: Value) -> bool:
    """Whether it makes a lambda, a local function or an open file."""
    if function := term.defined_function:
        return function.name == "lambda" or bool(function.parent and function.parent.parent)
    makers = library_names(term.operand(0)) if term.tag == Tag.CALL else []
    return not torch.OPEN_HANDLES.isdisjoint(makers)


def _attributes(made: Value) -> list[Value]:
    classes = [origin.cls for origin in made.origins if type(origin) is Instance]
    members = [member for cls in classes for member in class_members(cls, "__init__")]
    methods = filter(None, (member.defined_function for member in members))
    return [store.operand(1) for method in methods for store in method.frame.tagged(Tag.STORE_ATTR)]
