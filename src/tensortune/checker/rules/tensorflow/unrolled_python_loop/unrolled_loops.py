"""The Python loops that tracing a `tf.function` unrolls."""

from collections.abc import Iterator
from math import prod

from tensortune.checker.frameworks.numpy import numpy_api
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.batch_size import max_rows
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names, opened_blocks
from tensortune.checker.frameworks.tensorflow.tf_function import (
    compiled_calls,
    compiler_of,
    has_signature,
)
from tensortune.checker.frameworks.tensorflow.trace_context import becomes_graph_loop
from tensortune.checker.frontend.ir import Block, Exit, Tag
from tensortune.checker.loops.loops import Loop, counted_iterations, loops_around, loops_in
from tensortune.checker.semantic.calls import (
    call_context_key,
    callback_targets,
    callee_frames,
    enter,
    frames_into,
)
from tensortune.checker.semantic.constant_ints import max_length, range_length, upper_bound
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.definitions import definitions, use_def_chain
from tensortune.checker.semantic.kinds import CONTAINERS, GRAPH_VALUES, NUMBERS, SCALARS, Kind
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.path_conditions import equated, guards, is_dead
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Holds,
    Member,
    allocations,
    is_a,
    kind_of,
)
from tensortune.checker.semantic.program import Arguments, Body, Frame, Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.reachability import traced_views

PYTHON_DATA = SCALARS | CONTAINERS | {Kind.ARRAY}


def traced_loops(creation: Value) -> Iterator[Loop]:
    """Yield the loops that run while a function is traced."""
    for first in _first_frames(creation):
        # What only a unit test compiles is no finding, so its callees are not searched.
        frames = [first] if creation.body.file.is_test else list(traced_views(first))
        if any(name in f.body.by_name for f in frames for name in tf_api.OUTSIDE_THE_GRAPH):
            frames = frames[:1]
        yield from (loop for frame in frames for loop in _running_loops(frame))


@memoized
def _running_loops(frame: Frame) -> list[Loop]:
    starts = {loop: frame.value(loop.first) for loop in loops_in(frame) if loop.first < loop.end}
    live = [loop for loop, start in starts.items() if not is_dead(start)]
    return [loop for loop in live if not opened_blocks(starts[loop], "init_scope")]


def _first_frames(creation: Value) -> Iterator[Frame]:
    """Yield the frames in which a `tf.function` enters its Python function.

    A function that is only wrapped may also be called eagerly, with other arguments.
    """
    for target in callback_targets(creation, Arguments(spread=(creation,))):
        first = enter(creation, target)
        if first and creation.is_decoration:
            yield first.body.frame
        elif first:
            calls = {call_context_key(call): call for call in compiled_calls(creation)}.values()
            frames = [f for call in calls for f in frames_into(call, first.body)]
            yield from frames or [first]


def is_comprehension(loop: Loop) -> bool:
    """Whether a loop is a comprehension, or lies in one.

    In the IR, such a loop ends with the term that gathers its elements.
    """
    frame = loop.frame
    return any(
        gather.loop_number == number
        for number, region in frame.value(loop.first).regions()
        for gather in frame.tagged_in(Tag.COMPREHENSION, region.end, region.end + 1)
    )


def _becomes_tensor(value: Value) -> bool:
    """Whether a compiled function takes it as an array, or through an input signature."""
    frames = [term.frame for term in use_def_chain(value) if term.tag == Tag.PARAM]
    compilers = list(filter(None, map(compiler_of, frames)))
    return any(is_a(value, (Kind.ARRAY,)) or has_signature(each) for each in compilers)


def counter_of(loop: Loop) -> Value | None:
    """Return the `range` call of a loop that counts."""
    iterable = loop.iterable
    sites = [pointee.site for pointee in allocations(iterable, (Kind.RANGE,))] if iterable else []
    return sites[0] if iterable and len(sites) == len(iterable.points_to) == 1 else None


def stays_in_python(loop: Loop) -> bool:
    """Whether nothing shows that it goes over a tensor, which would make it a loop of the graph."""
    assert loop.region is not None
    subject, counter = loop.frame.value(loop.region.control), counter_of(loop)
    if loop.region.kind == Block.WHILE:
        sources = subject.operands
    else:
        sources = counter.arguments.values if counter else _zipped(subject)
    is_tensor = any(_becomes_tensor(each) or is_a(each, GRAPH_VALUES) for each in sources)
    return not is_tensor and not becomes_graph_loop(loop)


def _zipped(iterable: Value) -> list[Value]:
    """Return the `a` and `b` of `enumerate(zip(a, b))`."""
    if iterable.tag == Tag.CALL and iterable.callee.name in ("zip", "enumerate", "reversed"):
        return [source for given in iterable.arguments.positional for source in _zipped(given)]
    return [iterable]


def has_python_length(loop: Loop) -> Holds:
    """Whether it counts up to a Python number, or goes over Python's data."""
    if counter := counter_of(loop):
        bounds = counter.arguments.values
        sizes = [b.base if b.tag == Tag.ITEM else b for b in bounds]
        are_python = (s.name == "shape" or is_a(s, NUMBERS) is Holds.MUST for s in sizes)
        return Holds.MUST if all(are_python) else Holds.MAY
    sources = _zipped(loop.iterable) if loop.iterable else []
    is_data = (
        is_a(s, (Kind.ARRAY,)) or (is_a(s, (Kind.LIST,)) and _holds(s, NUMBERS | {Kind.ARRAY}))
        for s in sources
    )
    return Holds.MUST if sources and all(is_data) else Holds.UNPROVEN


def _holds(container: Value, kinds: frozenset[Kind]) -> bool:
    """Whether its elements, or their parts, are all of these kinds."""
    for element in elements_of(container):
        row = element.site if type(element) is Allocation and element.kind is Kind.TUPLE else None
        parts = elements_of(row) if row and row.tag == Tag.CONTAINER else (element,)
        if not all(kind_of(part) in kinds for part in parts):
            return False
    return True


def iteration_count(loop: Loop) -> int | None:
    """Return how many iterations an unrolled loop makes, if the code fixes that."""
    assert loop.region is not None
    if loop.region.exit >= Exit.BREAK or not stays_in_python(loop):
        return None
    if loop.iterable is None:
        return _iterations_of_while(loop.frame.value(loop.region.control))
    lengths = [_length(source) for source in _zipped(loop.iterable)]
    return min(filter(None, lengths)) if lengths and all(lengths) else None


def _iterations_of_while(test: Value) -> int | None:
    """Return the count of a loop such as `while i < 100: i += 2`."""
    distance = counted_iterations(test)
    if not distance:
        return None
    strides = [upper_bound(step.right) or 0 for step in test.left.updates]
    return distance // max(strides) if all(strides) else None


def _length(iterable: Value) -> int | None:
    lengths = [_length_as_written(term) for term in definitions(iterable)]
    if lengths and all(lengths):
        return max(filter(None, lengths))
    is_counted = is_a(iterable, (Kind.RANGE, Kind.LIST, Kind.TUPLE)) is Holds.MUST
    return max_length(iterable) if is_counted and iterable.tag != Tag.ITEM else None


def _length_as_written(term: Value) -> int | None:
    """Return the length of `[x] * n`, `np.arange(n)`, `np.linspace(a, b, n)` and their kin."""
    if term.is_op("*") and term.left.tag == Tag.CONTAINER:
        return len(term.left.inputs) * (upper_bound(term.right) or 0)
    arrays = allocations(term, (Kind.ARRAY,)) if term.tag == Tag.CALL else []
    maker = arrays[0].maker if arrays else None
    if maker == "numpy.arange":
        return range_length(term)
    if maker in numpy_api.ROWS_POSITION:
        return upper_bound(term.arguments.get(numpy_api.ROWS_POSITION[maker], "num"))
    return max_rows(term) if arrays else None


def copies(loop: Loop) -> int | None:
    """Return how often its body is put into the graph, with the loops around it."""
    own = iteration_count(loop)
    around = [outer for outer in loops_around(loop.frame.value(loop.first)) if outer != loop]
    return own and own * prod(iteration_count(outer) or 1 for outer in around)


def adds_nodes(loop: Loop) -> bool:
    """Whether each iteration adds nodes, and not just one that a test such as `i == 0` picks."""
    terms = map(loop.frame.value, range(loop.first, loop.end))
    return any(_adds_node(t, set()) and not any(map(equated, guards(t, loop.first))) for t in terms)


def _adds_node(term: Value, seen: set[Body]) -> bool:
    """Whether a term may build an op.

    A compiled function's arguments are tensors, unless they are shown to be something else.
    """
    if term.is_op("+", "-", "*", "/", "@", "**"):
        return not is_a(term, PYTHON_DATA)
    if term.tag != Tag.CALL:
        return False
    if frames := callee_frames(term):
        frames = [frame for frame in frames if frame.body not in seen]
        seen.update(frame.body for frame in frames)
        inside = (f.value(index) for f in frames for index in range(len(f.terms)))
        return any(_adds_node(inner, seen) for inner in inside)
    callee = term.callee
    if api_names(term) or is_a(term, GRAPH_VALUES) or term.method == "run":
        return True
    if term.method == "write" and "TensorArray" in term.body.file.ir.mentions:
        return True
    is_python = is_library(callee) or any(type(o) is Member for o in callee.points_to)
    return not is_python and (term.method is None or callee.root.name == "self")


def picks_python_objects(loop: Loop) -> bool:
    """Whether each iteration has its own layer, variable or name, as no graph loop can.

    For example:

        for i in range(depth):
            x = self.layers[i](x)
    """
    counter = counter_of(loop)
    if counter is None:
        data = PYTHON_DATA - CONTAINERS - {Kind.STR} | {Kind.TENSOR}
        sources = _zipped(loop.iterable) if loop.iterable else []
        return not all(_holds(source, data) for source in sources)
    measured = [b.argument(0) for b in counter.arguments.values if _is_len(b)]
    if any(m.tag != Tag.PARAM and not is_a(m, PYTHON_DATA | {Kind.TENSOR}) for m in measured):
        return True
    return any(
        (use.is_op("format", "%") and not is_a(use, NUMBERS))
        or (use.tag == Tag.CALL and use.callee.name in ("format", "str"))
        or (use.tag == Tag.ITEM and _is_python_object(use))
        for use in _uses_of_counter(loop)
    )


def _uses_of_counter(loop: Loop) -> list[Value]:
    regions, elements = loop.frame.body.code.regions, loop.tagged(Tag.ELEMENT)
    counters = [each for each in elements if regions[each.loop_number] == loop.region]
    return [use for counter in counters for use in counter.readers]


def _is_len(bound: Value) -> bool:
    return bound.tag == Tag.CALL and bound.callee.name == "len" and len(bound.inputs) == 2


def _is_python_object(item: Value) -> bool:
    is_listed = is_a(item.base, (*CONTAINERS, Kind.VARIABLES))
    return bool(item.calls or (is_listed and is_a(item, NUMBERS) is not Holds.MUST))
