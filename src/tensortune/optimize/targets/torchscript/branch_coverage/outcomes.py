"""See which way each branch of a model goes on one input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.source import Input, Source
from tensortune.optimize.pytorch.torchscript_file import Method
from tensortune.optimize.targets.pytorch import syntax
from tensortune.optimize.targets.pytorch.graph_checks import line_of, script_line
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.branch_coverage.loop_timeout import limit_iterations
from tensortune.optimize.targets.torchscript.control_flow.jit_ir import require_in_onnx
from tensortune.optimize.targets.torchscript.control_flow.unverified_sides import message, refusal
from tensortune.optimize.targets.torchscript.detect.dynamic_sites import survey
from tensortune.optimize.targets.torchscript.exported_program import traceable
from tensortune.optimize.targets.torchscript.tracer import record, result_of
from tensortune.optimize.types import Arrays

READ_VALUES = "Bool Int Float item equal allclose is_nonzero IntImplicit FloatImplicit".split()
READ_SIZES = ("size", "numel", "len")


@dataclass(frozen=True)
class Condition:
    """The condition of a branch, or one operand of an `and` or an `or` in it."""

    line: Line
    module: str
    part: object
    """Tells apart those on one line."""
    is_on_shapes: bool = field(default=False, compare=False)
    limits: tuple[float, ...] = field(default=(), compare=False)
    """The numbers that it compares."""
    is_whole: bool = field(default=True, compare=False)


Watch = Callable[[Arrays], Sequence[tuple[Condition, bool]]]


def watch_for(source: Source, examples: Sequence[Arrays]) -> Watch | None:
    """Return a function that lists the outcomes of an input. None if the model has no branch."""
    if isinstance(source.module, torch.jit.ScriptModule | Method):
        return _scripted(source)
    if isinstance(source.module, Exported):
        nodes = source.module.graph_module.graph.nodes
        has_blocks = any(isinstance(n.target, torch._ops.HigherOrderOperator) for n in nodes)
        return partial(_exported, source) if has_blocks else None
    found = survey(source, examples)
    return partial(_eager, source, found.fixed) if found.dynamic else None


def _eager(source: Source, fixed: frozenset[Line], arrays: Arrays) -> list[tuple[Condition, bool]]:
    sides = []
    for event in record(source, arrays).events:
        if event.outcome is not None and not event.is_trusted and event.line not in fixed:
            line, is_whole = event.line, not syntax.is_compound(event.line)
            on_shapes = event.dependence.is_on_shapes
            test = Condition(line, event.module, event.offset, on_shapes, event.limits, is_whole)
            sides.append((test, event.outcome != (is_whole and syntax.is_negated(line))))
    return sides


def _exported(source: Source, arrays: Arrays) -> list[tuple[Condition, bool]]:
    sides: list[tuple[Any, bool]] = []
    result_of(traceable(source, sides), arrays)
    return [(Condition(line_of(node), "", node, limits=_limits(node)), way) for node, way in sides]


def _limits(condition: Any) -> tuple[float, ...]:
    return tuple(n for n in getattr(condition.args[0], "args", ()) if isinstance(n, int | float))


def _scripted(source: Source) -> Watch | None:
    """Watch a script by a copy of its graph, which lists the blocks that it enters."""
    is_wrapped = isinstance(source.module, Method)
    module = source.module.script if is_wrapped else source.module
    method = module._c._get_method(source.module.method if is_wrapped else "forward")
    graph = method.inlined_graph.copy()
    tests = _tests_in(graph)
    if not tests:
        return None
    log = graph.prependNode(graph.create("prim::ListConstruct")).output()
    log.setType(torch.ListType.ofInts())
    sides: list[tuple[Condition, bool]] = []
    for node, test in tests.items():
        for block, way in zip(node.blocks(), (True, False), strict=True):
            graph.setInsertPoint(block)
            entry = graph.create("aten::append", [log, graph.insertConstant(len(sides))])
            graph.insertNode(entry).output().setType(log.type())
            sides.append((test, way))
    limit_iterations(graph)
    graph.eraseOutput(0)
    graph.registerOutput(log)
    function = torch._C._create_function_from_graph("watch", graph)

    def watch(arrays: Arrays) -> list[tuple[Condition, bool]]:
        given = source.filled(source.tensors(arrays))
        arguments = [given.get(a.name, a.default_value) for a in method.schema.arguments[1:]]
        with torch.no_grad(), torch.jit.optimized_execution(False):
            return [sides[index] for index in function(module._c, *arguments)]

    return watch


def refuse_unreached(module: Any, examples: Sequence[Sequence[Any]]) -> list[str]:
    """Change a script's inlined graph so that it fails where none of these arguments leads."""
    names = [each.name for each in module.forward.schema.arguments[1:]]
    watch = _scripted(Source(module, {name: Input(name) for name in names}))
    feeds = (dict(zip(names, each, strict=True)) for each in examples)
    reached = {side for arrays in feeds for side in watch(arrays)} if watch else set()
    graph, notes = module.graph, []
    for node, test in _tests_in(graph).items():
        if len(ways := [way for way in (True, False) if (test, way) in reached]) == 1:
            graph.setInsertPoint(node)
            tensor = require_in_onnx(graph, node.inputsAt(0), ways[0], message(test.line))
            value = graph.insertNode(graph.create("aten::Bool", [tensor])).output()
            node.replaceInput(0, value.setType(torch.BoolType.get()))
            notes.append(refusal(test.line, ways[0]))
    graph.setInsertPoint(graph.block())
    return list(dict.fromkeys(notes))


def _tests_in(graph: Any) -> dict[Any, Condition]:
    numbered = enumerate(list(nodes_in(graph)))
    return {node: test for number, node in numbered if (test := _test_of(node, number))}


def _test_of(node: Any, number: int) -> Condition | None:
    """Return a node's condition, unless it is a check's, torch's own, or reads no tensor."""
    if node.kind() != "prim::If" or any(n.kind() == "prim::RaiseException" for n in _own(node)):
        return None
    line = script_line(node)
    causes = list(_causes(node.inputsAt(0).node()))
    reads = {
        each.kind().removeprefix("aten::")
        for each in causes
        if any(isinstance(value.type(), torch.TensorType) for value in each.inputs())
    }
    if "/torch/nn/" in line.file or reads.isdisjoint([*READ_VALUES, *READ_SIZES]):
        return None
    constants = [each.output().toIValue() for each in causes if each.kind() == "prim::Constant"]
    limits = tuple(each for each in constants if isinstance(each, int | float))
    return Condition(line, "", number, reads.isdisjoint(READ_VALUES), limits)


def _own(node: Any) -> Iterator[Any]:
    return (each for block in node.blocks() for each in block.nodes())


def _causes(node: Any, depth: int = 5) -> Iterator[Any]:
    """Yield the nodes that a node is computed from, up to a size.

    Stop at a tensor's rank or type too, which does not vary.
    """
    if node.kind() not in ("aten::dim", "prim::dtype", "aten::__is__", "aten::__isnot__") and depth:
        yield node
        results = [value for block in node.blocks() for value in block.outputs()]
        for value in () if node.kind() == "aten::size" else (*node.inputs(), *results):
            yield from _causes(value.node(), depth - 1)
