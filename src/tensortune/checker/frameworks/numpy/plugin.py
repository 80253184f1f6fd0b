"""Describe NumPy's functions and arrays to the analysis."""

from tensortune.checker.frameworks.numpy import numpy_api
from tensortune.checker.semantic.framework import Framework
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import Allocation, is_a
from tensortune.checker.semantic.program import Arguments, PointsToSet, Value
from tensortune.checker.semantic.stdlib import words


def _function_result(call: Value, name: str, arguments: Arguments) -> PointsToSet | None:
    if name.startswith("numpy.random."):
        return _draw(call, name.rpartition(".")[2], arguments)
    return (Allocation(Kind.ARRAY, call, name),) if name.startswith("numpy.") else None


def _method_result(
    call: Value, kind: Kind, method: str, receiver: Value, arguments: Arguments
) -> PointsToSet | None:
    if kind is Kind.RANDOM_GENERATOR:
        return _draw(call, method, arguments)
    return (Allocation(Kind.ARRAY, call, method),) if kind is Kind.ARRAY else None


def _draw(call: Value, name: str, arguments: Arguments) -> PointsToSet:
    """Return what a random draw gives: `rand()` is a Python number, and `rand(3)` an array."""
    position, kind = numpy_api.SIZE_POSITION.get(name, (None, Kind.ARRAY))
    if name == "choice" and (among := arguments.get(0, "a")) and is_a(among, (Kind.INT,)):
        position, kind = 1, Kind.INT
    if arguments.spread or arguments.get(position, "size", "dtype"):
        kind = Kind.ARRAY
    return (Allocation(kind, call, f"numpy.random.{name}"),)


FRAMEWORK = Framework(
    reserved_packages=words("numpy"),
    result_kind=numpy_api.RESULTS.get,
    function_result=_function_result,
    method_kinds={(Kind.ARRAY, "item"): Kind.SCALAR, (Kind.ARRAY, "tolist"): Kind.LIST},
    method_result=_method_result,
    attribute_kinds={(Kind.ARRAY, "shape"): Kind.SHAPE, (Kind.ARRAY, "T"): Kind.ARRAY},
    element_kinds={Kind.ARRAY: Kind.ARRAY, Kind.SHAPE: Kind.INT},
    method_names=words(
        "mean std sum max min reshape transpose astype flatten squeeze dot item tolist resize"
    ),
)
