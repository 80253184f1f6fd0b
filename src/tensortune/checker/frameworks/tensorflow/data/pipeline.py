"""`tf.data` pipelines: their steps, sources, and the way to a batching step."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frontend.ir import Scope, Tag
from tensortune.checker.semantic.callers import calls_around
from tensortune.checker.semantic.calls import Target, callback_targets
from tensortune.checker.semantic.constant_ints import allocated_length, max_length
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Allocation,
    Member,
    allocations,
    constants,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Arguments, Body, Value
from tensortune.checker.semantic.query.limits import MAX_PIPELINE_STEPS
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.stdlib import words
from tensortune.checker.semantic.uses import Use, uses
from tensortune.core.graphs import breadth_first

DATASETS = (Kind.DATASET, Kind.SPLITS)
PARALLELISM_POSITION = {"map": 1, "interleave": 3}
INSPECTIONS = words("print len isinstance type repr str info debug cardinality")


def steps(body: Body, *names: str) -> list[Value]:
    """Return the calls of these methods on datasets."""
    reads = [read for name in names for read in body.frame.named(name, Tag.ATTR)]
    return [call for read in reads for call in read.calls if _is_step(call)]


def _is_step(call: Value) -> bool:
    """Whether a method's receiver is a dataset.

    If its type is unknown, a later step may show it by naming TensorFlow's own settings:

        data.shuffle(100).map(parse, num_parallel_calls=4)
    """
    if is_a(call.receiver, DATASETS):
        return True
    if not any(o == UNKNOWN or type(o) is Member for o in call.receiver.points_to):
        return False
    chain = [call]
    for step in chain:
        reads = [r for r in step.readers if r.tag == Tag.ATTR and r.name in tf_api.DATASET_STEPS]
        chain += [later for read in reads for later in read.readers if later.method == read.name]
    return any(pointee.site is step for step in chain for pointee in allocations(step, DATASETS))


def mapped_functions(step: Value) -> list[Target]:
    """Return the functions that a `map` or `interleave` may run; an unknown one if none is seen."""
    function = step.arguments.get(0, "map_func")
    element = Arguments(spread=(step,))
    return (callback_targets(function, element) if function else []) or [Target(UNKNOWN, element)]


def parallelism(step: Value) -> Value | None:
    """Return the `num_parallel_calls` argument, unless it is missing or a literal `None`."""
    given = step.arguments.get(PARALLELISM_POSITION[step.method or ""], "num_parallel_calls")
    return None if given and given.tag == Tag.CONST and given.literal is None else given


def sources(dataset: Value, through: frozenset[str]) -> list[Allocation | None]:
    """Return what made a dataset, looking back through the given steps. None is unknown."""
    found: list[Allocation | None] = []
    pending = [dataset]
    for current in pending:
        for pointee in non_none(current):
            if type(pointee) is not Allocation or pointee.kind not in DATASETS:
                found.append(None)
            elif pointee.site and pointee.site.method == pointee.maker and pointee.maker in through:
                if pointee.site.receiver not in pending:
                    pending.append(pointee.site.receiver)
            else:
                found.append(pointee)
    return found


def has_one_element(dataset: Value) -> bool:
    """Whether a dataset is shown to have a single element, as from `from_tensors`."""
    found = sources(dataset, tf_api.KEEP_COUNT)
    return bool(found) and all(source and _size(source) == 1 for source in found)


def _size(source: Allocation) -> int | None:
    maker = source.maker or ""
    if maker.endswith(".from_tensor_slices") and source.site:
        sliced = source.site.arguments.get(0, "tensors")
        return max_length(sliced) if sliced and is_a(sliced, (Kind.LIST,)) else None
    return 1 if maker.endswith(".from_tensors") else allocated_length(source)


def has_ragged_elements(dataset: Value) -> bool:
    """Whether the source is given a ragged or sparse tensor, which batches into one."""
    given = [
        part
        for source in sources(dataset, tf_api.KEEP_ELEMENTS)
        if source and source.site and source.site.tag == Tag.CALL
        for argument in source.site.arguments.values
        for part in (argument.operands if argument.tag == Tag.CONTAINER else [argument])
    ]
    makers = [o.maker or "" for part in given for o in part.points_to if type(o) is Allocation]
    return any(word in maker.lower() for maker in makers for word in ("ragged", "sparse"))


def has_uniform_elements(dataset: Value) -> bool:
    """Whether every element is shown to have the same shapes."""
    makers = (".from_tensor_slices", ".range", "tensorflow_datasets.load")
    found = sources(dataset, tf_api.KEEP_ELEMENTS)
    return bool(found) and all(source and (source.maker or "").endswith(makers) for source in found)


def enclosing_serial_step(body: Body) -> Value | None:
    """Return the `flat_map` or serial `interleave` whose function is, or calls, the body."""
    for function in breadth_first([body], _plain_callers):
        for call in calls_around(function.definition) if function.scope == Scope.FUNCTION else ():
            if _is_serial_step(call):
                return call
    return None


def _is_serial_step(call: Value) -> bool:
    if call.method not in ("flat_map", "interleave") or not _is_step(call):
        return False
    return call.method == "flat_map" or not (parallelism(call) or call.arguments.spread)


def _plain_callers(function: Body) -> list[Body]:
    return [call.body for call in function.callers or ()]


class Route(NamedTuple):
    """One way from a step to a batching step."""

    batch: Value
    between: tuple[Value, ...]
    ordered: bool
    """False if it goes through an attribute or outer variable that is set more than once."""

    @property
    def is_plain(self) -> bool:
        """Whether the batch neither pads nor is ragged."""
        return self.batch.method == "batch"

    @property
    def has_size_one(self) -> bool:
        size = self.batch.arguments.get(0, "batch_size")
        return size is not None and set(constants(size) or ()) == {1}


class Downstream(NamedTuple):
    """Where a step's result goes: to batching steps, and to readers that take it unbatched."""

    routes: list[Route]
    other_uses: list[Value]


def downstream(step: Value) -> Downstream:
    """Follow a step's result to each batching step, and to whatever else reads it unbatched."""
    found = Downstream([], [])
    pending: list[tuple[Value, tuple[Value, ...], bool]] = [(step, (), True)]
    seen = {step}
    for current, between, ordered in MAX_PIPELINE_STEPS.checked(pending):
        for use in _uses(current):
            following = list(_next_steps(use))
            if not following and not _only_inspects(use.reader):
                found.other_uses.append(use.reader)
            for call in following:
                if _is_batching(call):
                    found.routes.append(Route(call, between, ordered and use.ordered))
                elif call not in seen:
                    seen.add(call)
                    pending.append((call, (*between, call), ordered and use.ordered))
    return found


@memoized
def later_steps(step: Value) -> list[Value]:
    """Return the steps that a step's result goes through, on any path."""
    found = breadth_first([step], lambda each: (c for use in _uses(each) for c in _next_steps(use)))
    return list(MAX_PIPELINE_STEPS.checked(found))[1:]


def final_uses(step: Value) -> list[Use]:
    """Return the uses of a step's result that take its elements, other than further steps."""
    return [u for u in _uses(step) if not any(_next_steps(u)) and not _only_inspects(u.reader)]


@memoized
def _uses(step: Value) -> list[Use]:
    return uses(step)


def _next_steps(use: Use) -> Iterator[Value]:
    reader = use.reader
    if reader.tag == Tag.ATTR and reader.identifier in tf_api.DATASET_STEPS:
        yield from (call for call in reader.readers if call.method == reader.identifier)
    elif reader.tag == Tag.CALL and any(o.site is reader for o in allocations(reader, DATASETS)):
        yield reader


def _is_batching(call: Value) -> bool:
    """Whether a step makes batches, also as `apply(map_and_batch(...))` does."""
    if call.method == "apply" and (applied := call.arguments.get(0)) and applied.tag == Tag.CALL:
        return any(word in (applied.callee.name or "") for word in ("_batch", "bucket_by"))
    return call.method in tf_api.BATCHING_STEPS


def _only_inspects(reader: Value) -> bool:
    """Whether a use takes no elements, as `print(dataset)` and `dataset.element_spec` do."""
    if reader.tag == Tag.CALL:
        return reader.callee.name in INSPECTIONS
    if reader.tag == Tag.ATTR:
        return reader.identifier in tf_api.DATASET_QUERIES
    return reader.is_op("is", "is not", "format", "not")
