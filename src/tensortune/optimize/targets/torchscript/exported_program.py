"""Step through an exported program so that a trace keeps its branches, loops and free sizes."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.targets.pytorch.graph_checks import CHECKS, line_of
from tensortune.optimize.targets.torchscript.control_flow import jit_ir, operators
from tensortune.optimize.targets.torchscript.control_flow.calls import callee
from tensortune.optimize.targets.torchscript.control_flow.unverified_sides import refuse_unverified
from tensortune.optimize.targets.torchscript.detect.input_dependence import tensors_in
from tensortune.optimize.targets.torchscript.detect.recorder import Recording
from tensortune.optimize.types import Inapplicable

aten = torch.ops.aten
ON_NUMBERS: dict[Any, Callable[..., Any]] = {
    aten.sym_size.int: lambda tensor, axis: tensor.size(axis),
    aten.sym_numel.default: lambda tensor: tensor.numel(),
    aten.item.default: operators.number,
    aten._local_scalar_dense.default: operators.number,
    torch.sym_not: operators.negated,
    torch.sym_ite: lambda test, one, other: operators.choose(test, lambda: one, lambda: other),
}
PLAIN: dict[Any, Any] = {
    torch.sym_max: max,
    torch.sym_min: min,
    torch.sym_int: int,
    torch.sym_float: float,
    torch.sym_sum: sum,
    torch._sym_sqrt: math.sqrt,
    math.trunc: int,
}
"""The built-in function that each of these stands for."""


def traceable(source: Source, sides: list[tuple[Any, bool]] | None = None) -> Source:
    """Return a source whose exported program, if it is one, is interpreted node by node.

    `sides` gets each `torch.cond` that runs, with the way that it goes.
    """
    if not isinstance(source.module, Exported):
        return source
    twin = copy.copy(source.module)
    twin._modules = {"graph_module": _Stepped(twin.graph_module, [] if sides is None else sides)}
    return replace(source, module=twin)


class _Stepped(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, program: Any, sides: list[tuple[Any, bool]]) -> None:
        super().__init__()
        self.program, self._sides = program, sides

    def forward(self, *inputs: Any) -> Any:
        return _Stepper(self.program, self._sides).run(*inputs)


class _Stepper(torch.fx.Interpreter):  # type: ignore[misc]
    """Runs a program's nodes through the stand-ins that rewritten Python code uses."""

    def __init__(self, program: Any, sides: list[tuple[Any, bool]]) -> None:
        super().__init__(program)
        self.extra_traceback, self._sides = False, sides

    def run_node(self, node: Any) -> Any:
        if node.op != "call_function":
            return super().run_node(node)
        target, (args, kwargs) = node.target, self.fetch_args_kwargs_from_env(node)
        if isinstance(target, torch._ops.HigherOrderOperator):
            return self._with_blocks(node, *args)
        if target.__name__.startswith(CHECKS):
            return None
        if not torch.jit.is_tracing():
            return target(*args, **kwargs)
        if target in ON_NUMBERS:
            return ON_NUMBERS[target](*args)
        if isinstance(target, torch._ops.OpOverload):
            return _operate(target, args, kwargs)
        return callee(PLAIN.get(target, target))(*args, **kwargs)

    def _with_blocks(self, node: Any, *args: Any) -> Any:
        def run(block: Any, *inputs: Any) -> Any:
            result = _Stepper(block, self._sides).run(*inputs)
            return tuple(result) if isinstance(result, list | tuple) else result

        match node.target.name(), args:
            case "cond", (test, then, otherwise, inputs):
                self._sides.append((node, bool(jit_ir.plain(test))))
                test = refuse_unverified(test, line_of(node), node)
                return operators.choose(
                    test, lambda: run(then, *inputs), lambda: run(otherwise, *inputs)
                )
            case "while_loop", (test, body, first, others):
                _tt_state = tuple(first)

                def iteration() -> None:
                    nonlocal _tt_state
                    _tt_state = run(body, *_tt_state, *others)

                operators.while_true(lambda: run(test, *_tt_state, *others), iteration)
                return _tt_state
            case "wrap_with_set_grad_enabled", (_, block, *inputs):
                return run(block, *inputs)
        raise Inapplicable(f"{line_of(node)} has `{node.target.name()}`, which TorchScript lacks")


def _operate(target: Any, args: Any, kwargs: Any) -> Any:
    """Trace an operator, and then connect the sizes among its arguments to its node.

    Through `torch.ops` the tracer takes each number as a constant.
    """
    declared = target._schema.arguments
    given = dict(zip((each.name for each in declared), args, strict=False)) | kwargs
    numbers = {
        position: each
        for position, each in enumerate(declared)
        if "Tensor" not in str(each.type) and list(tensors_in(given.get(each.name)))
    }
    values = {position: _value(given[each.name], each.type) for position, each in numbers.items()}
    plain = given | {each.name: _plain(given[each.name]) for each in numbers.values()}
    result = target(*list(plain.values())[: len(args)], **{name: plain[name] for name in kwargs})
    if values:
        node = jit_ir.value_of(next(tensors_in(result))).node()
        node = node.inputsAt(0).node() if node.kind() == "prim::ListUnpack" else node
        for position, value in values.items():
            node.replaceInput(position, value)
        Recording.current.dependences.follow("", tuple(given.values()), result)
    return result


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(jit_ir.plain, value))
    return jit_ir.plain(value)


def _value(value: Any, declared: Any) -> Any:
    if isinstance(value, list | tuple):
        items = (jit_ir.value_of(each, int) for each in value)
        return jit_ir.computed("prim::ListConstruct", torch.ListType.ofInts(), *items)
    return jit_ir.value_of(value, float if "float" in str(declared) else type(jit_ir.plain(value)))
