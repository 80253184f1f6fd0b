"""Wrap a list of arrays in `np.array`."""

from tensortune.checker.edits.imports import local_name
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.proofs.arrays import ALIKE, prove_stacking
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import kind_of
from tensortune.checker.semantic.program import Value


def wrap_in_array(maker: Value, syntax: Syntax) -> Plan | None:
    call, given = syntax.call_of(maker), maker.arguments.get(0, "data")
    name = call and local_name(syntax, call, "numpy", "array")
    if not call or not name or not given or not can_wrap_in_array(maker, given):
        return None
    data, *_ = (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "data"))
    start, end = syntax.span(data)
    changes = [*name.changes, Change(start, start, f"{name.text}("), Change(end, end, ")")]
    plan = Plan(changes, f"Wrap the list in `{name.text}`", ALIKE)
    return prove(plan, syntax, maker, call, lambda run: prove_stacking(run, call, data), name)


def can_wrap_in_array(maker: Value, given: Value) -> bool:
    """Whether NumPy takes the list, and the tensor keeps its dtype."""
    kinds = set(map(kind_of, elements_of(given)))
    if Kind.TORCH_TENSOR in kinds:
        return False  # NumPy refuses tensors that need gradients.
    infers_dtype = f"torch.{maker.callee.name}" in torch_api.TENSOR_MAKERS
    if infers_dtype and "dtype" not in maker.keyword_names:
        return kinds.isdisjoint((Kind.FLOAT, Kind.LIST))  # NumPy makes float64 of Python's floats.
    return True
