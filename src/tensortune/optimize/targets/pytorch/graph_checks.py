"""Find the checks of the inputs in TorchScript and in an exported program."""

import re
from collections.abc import Iterator
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.targets.pytorch.checks import Check
from tensortune.optimize.targets.pytorch.libraries import is_own_file
from tensortune.optimize.targets.pytorch.syntax import Line

CHECKS = ("_assert", "sym_constrain_range")
"""How the names of the operators start that only check."""
SIZES = ("aten::size", "aten::numel", "aten::len")
NEVER_VARY = """aten::dim prim::dtype prim::device aten::__is__ aten::__isnot__ prim::is_nested
    aten::is_floating_point prim::isinstance""".split()


def line_of(node: Any) -> Line:
    """Return the line of the model's source that a node of an exported program comes from."""
    found = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    own = [Line(file, int(number)) for file, number in found if not re.search(r"/torch/|^<", file)]
    return own[-1] if own else Line(node.name, 0)


def script_line(node: Any) -> Line:
    """Return the line of the model's source that a TorchScript node comes from."""
    found = re.search(r"# (.*):(\d+):\d+", str(node).partition("\n")[0])
    return Line(found[1], int(found[2])) if found else Line("its graph", 0)


def in_program(exported: Exported) -> list[Check]:
    """Return the assertions on the inputs' values, and the model's own on their sizes."""
    checks = []
    for part in exported.graph_module.modules():
        on_values: set[Any] = set()
        for node in part.graph.nodes if isinstance(part, torch.fx.GraphModule) else ():
            name = getattr(node.target, "__name__", "")
            is_size = name.startswith(("sym_size", "sym_numel"))
            reads = not is_size and not on_values.isdisjoint(node.all_input_nodes)
            if reads or node.op == "placeholder":
                on_values.add(node)
            is_check = name.startswith(CHECKS) and not name.startswith("_assert_tensor_metadata")
            if is_check and (reads or _is_own(line_of(node))):
                checks.append(Check(line_of(node), reads))
    return checks


def in_script(module: Any, method: str = "forward") -> list[Check]:
    """Return the errors that depend on the inputs' values, and the model's own on their sizes."""
    graph = module._c._get_method(method).inlined_graph
    inputs, checks = {value.unique() for value in list(graph.inputs())[1:]}, []
    for node in nodes_in(graph):
        if node.kind() in ("prim::RaiseException", "aten::_assert_async"):
            tests = list(_conditions(node))
            causes, line = _causes(tests, inputs), script_line(node)
            if "values" in causes:  # `torch._assert` raises in torch's own code.
                lines = (line, *(script_line(each.node()) for each in tests))
                line = next(filter(_is_own, lines), line)
            if "values" in causes or (causes and _is_own(line)):
                checks.append(Check(line, "values" in causes))
    return checks


def _is_own(line: Line) -> bool:
    return bool(line.number) and not line.file.startswith("<") and is_own_file(line.file)


def _conditions(check: Any) -> Iterator[Any]:
    """Yield the tests of the branches around a check, and then what it asserts itself."""
    node = check
    while node := node.owningBlock().owningNode():
        if node.kind() == "prim::If":
            yield node.inputsAt(0)
    if check.kind() == "aten::_assert_async":
        yield check.inputsAt(0)


def _causes(tests: list[Any], inputs: set[int]) -> set[str]:
    """Return what of the inputs the tests read: their `values`, their `sizes`, or both."""
    found, seen = set(), set()
    pending = [(test, "values") for test in tests]
    for value, cause in pending:
        node = value.node()
        if (value.unique(), cause) in seen or node.kind() in NEVER_VARY:
            continue
        seen.add((value.unique(), cause))
        if value.unique() in inputs:
            found.add(cause)
        if node.kind() == "prim::Param":  # A loop's variable.
            node = node.owningBlock().owningNode() or node
        results = [each for block in node.blocks() for each in block.outputs()]
        cause = "sizes" if node.kind() in SIZES else cause
        pending += [(each, cause) for each in (*node.inputs(), *results)]
    return found
