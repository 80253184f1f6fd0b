"""Whether the generator of a `from_generator` only hands out data that is in memory."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.numpy import numpy_api
from tensortune.checker.frameworks.tensorflow.data.map_cost import mapped_frame
from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.loops.loops import loops_in
from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.calls import argument_for, callback_targets, callee_frames
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.definitions import definitions, use_def_chain
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.mutation import (
    alterations,
    alterations_by_name,
    attribute_rebinders,
)
from tensortune.checker.semantic.names import binding_frame, is_library, library_names
from tensortune.checker.semantic.points_to.objects import Holds, allocations, is_a, kind_of
from tensortune.checker.semantic.program import Arguments, Body, Frame, Value
from tensortune.checker.semantic.query.memo import fixpoint
from tensortune.core.graphs import breadth_first

STREAMS = stdlib.words("builtins.zip builtins.iter builtins.enumerate tqdm.tqdm")
CASTS = stdlib.words("builtins.int builtins.float numpy.array numpy.asarray numpy.float32")
PLAIN_CALLS = STREAMS | CASTS | stdlib.words("builtins.range builtins.len")


class RowGenerator(NamedTuple):
    """A generator that only yields the rows of some `data`.

    For example:

        for i in range(len(images)):
            yield images[i], labels[i]
    """

    frame: Frame
    data: list[Value]

    @property
    def gives_batches(self) -> bool:
        """Whether it yields slices, as in `yield images[i : i + 32]`."""
        items = self.frame.tagged(Tag.ITEM)
        return any(_first_key(item).is_op("slice") for item in items)


def row_generators(call: Value) -> list[RowGenerator]:
    """Return the generators that `from_generator` may run; none if one does more than slice."""
    generator, given = call.arguments.get(0, "generator"), call.arguments.get(3, "args")
    passed = tuple(given.operands) if given and given.tag == Tag.CONTAINER else ()
    found = []
    for target in callback_targets(generator, Arguments(passed)) if generator else ():
        frame = mapped_frame(call, target)
        rows = _row_generator(frame) if frame else None
        # TensorFlow turns `args` into arrays.
        own = [d for d in rows.data if not _is_among(d, passed)] if rows else []
        are_held = (_is_in_memory(d) or _lists_rows(d, call) for d in own)
        if not rows or not all(are_held) or any(_changes_after(d, call) for d in own):
            return []
        found.append(rows)
    return found


def may_have_ragged_rows(call: Value, found: list[RowGenerator]) -> bool:
    """Whether the signature leaves a size open, and the rows are not shown to be even."""
    data = [each for rows in found for each in rows.data]
    return _declares_open_axis(call) and not all(map(_is_made_by_shape, data))


def _is_made_by_shape(data: Value) -> bool:
    makers = [(o.maker or "").rpartition(".")[2] for o in allocations(data, (Kind.ARRAY,))]
    return len(makers) == len(data.points_to) and numpy_api.ONE_DTYPE.issuperset(makers)


def _lists_rows(data: Value, call: Value) -> bool:
    """Whether it is a list of arrays, to which the call gives one shape."""
    if is_a(data, (Kind.LIST,)) is not Holds.MUST or _declares_open_axis(call):
        return False
    shapes = call.arguments.get(2, "output_shapes", "output_signature")
    return shapes is not None and {kind_of(row) for row in elements_of(data)} == {Kind.ARRAY}


def _declares_open_axis(call: Value) -> bool:
    """Whether a shape in the signature has a `None`, as for rows of several lengths."""
    generator = call.arguments.get(0, "generator")
    given = [value for value in call.arguments.values if value is not generator]
    return any(
        term.tag == Tag.CONTAINER
        and any(p.tag == Tag.CONST and not p.literal for p in term.operands)
        for value in breadth_first(given, _written_with)
        for term in definitions(value)
    )


def _written_with(value: Value) -> list[Value]:
    wholes = [term for term in definitions(value) if term.tag in (Tag.CONTAINER, Tag.CALL)]
    return [part for whole in wholes for part in whole.operands]


def _is_among(data: Value, passed: tuple[Value, ...]) -> bool:
    return data.tag == Tag.PARAM and argument_for(data) in passed


def _row_generator(frame: Frame, outer: tuple[Body, ...] = ()) -> RowGenerator | None:
    """Return what a generator, or a function that returns an iterator, hands out; None if it does
    more.
    """
    is_generator = Tag.YIELD in frame.body.by_tag
    given = [term.returned for term in frame.tagged(Tag.YIELD if is_generator else Tag.RETURN)]
    regions, calls = frame.body.code.regions, frame.tagged(Tag.CALL)
    if len(given) != 1 or frame.body in outer or any(r.kind > Block.WHILE for r in regions):
        return None
    if not is_generator and calls == given and len(inner := callee_frames(calls[0])) == 1:
        return _row_generator(inner[0], (*outer, frame.body))
    # All loops but a `while True`, which only repeats.
    counted = [r for r in regions if r.kind == Block.FOR or frame.terms[r.control][0] != Tag.CONST]
    if len(counted) > 1 or not all(map(_is_plain, calls)):
        return None
    if any(loop.is_short for loop in loops_in(frame)) or _gives_windows(frame):
        return None
    data = list(_sliced(given[0]) if is_generator else _streamed(given[0]))
    return RowGenerator(frame, list(filter(None, data))) if data and all(data) else None


def _gives_windows(frame: Frame) -> bool:
    """Whether slices start at every row, so that they overlap.

    For example:

        for i in range(len(series) - 10):
            yield series[i : i + 10]
    """
    keys = map(_first_key, frame.tagged(Tag.ITEM))
    starts = [key.start for key in keys if key.is_op("slice")]
    ranges = [each.iterable for each in starts if each.tag == Tag.ELEMENT]
    return any(each.tag == Tag.CALL and len(each.arguments.values) < 3 for each in ranges)


def _is_plain(call: Value) -> bool:
    return call.method == "astype" or not PLAIN_CALLS.isdisjoint(library_names(call.callee))


def _first_key(item: Value) -> Value:
    key = item.key
    return key.subject if key.tag == Tag.CONTAINER and key.inputs else key


def _sliced(row: Value) -> Iterator[Value | None]:
    """Yield the data that each part of an element is a row of, or None for any other part."""
    if row.tag == Tag.CONTAINER:
        for part in row.operands[1::2] if row.container_type == "dict" else row.operands:
            yield from _sliced(part)
    elif row.tag == Tag.CALL and len(row.inputs) > 1:
        yield from _sliced(row.receiver if row.method == "astype" else row.argument(0))
    elif row.tag == Tag.ITEM:
        yield row.base if _is_counter(_first_key(row)) else None
    else:
        while row.tag == Tag.UNPACK and row.position is not None:
            row = row.base
        yield from _streamed(row.base) if row.tag in (Tag.ELEMENT, Tag.UNPACK) else [None]


def _is_counter(key: Value) -> bool:
    """Whether an index is a loop's counter, or a slice or a multiple of one."""
    if key.is_op("slice", "*"):
        return any(map(_is_counter, key.operands))
    return key.tag in (Tag.ELEMENT, Tag.UNPACK, Tag.LOOP_PHI) and bool(is_a(key, (Kind.INT,)))


def _streamed(stream: Value) -> Iterator[Value | None]:
    """Yield the data behind an iterator such as `zip(images, labels)`."""
    if stream.tag == Tag.COMPREHENSION and stream.container_type == "generator":
        yield from _sliced(stream.subject)
    elif stream.tag == Tag.CALL and STREAMS.intersection(library_names(stream.callee)):
        for source in stream.arguments.positional:
            yield from _streamed(source)
    else:
        yield stream


@fixpoint(False)
def _is_in_memory(data: Value) -> bool:
    if is_a(data, (Kind.LIST,)) is Holds.MUST:
        return all(kind_of(element) in SCALARS for element in elements_of(data))
    if is_a(data, (Kind.ARRAY, Kind.TENSOR)) is Holds.MUST:
        return not _may_be_lazy_or_ragged(data)
    terms = definitions(data)
    return bool(terms) and all(_is_array_of_library(term) for term in terms)


def _is_array_of_library(term: Value) -> bool:
    """Whether it is a result of `train_test_split`, or pandas' `.values` or `.to_numpy()`."""
    whole = term.base if term.tag == Tag.UNPACK else term
    if whole.tag == Tag.CALL and whole.callee.name == "train_test_split":
        return all(_is_in_memory(part) for part in whole.arguments.positional)
    if term.tag == Tag.ATTR and term.identifier == "values":
        is_field = not any(reader.method == "values" for reader in term.readers)
        return is_field and any(module == "pandas" for _, module, _ in term.body.file.ir.imports)
    return term.method == "to_numpy"


def _may_be_lazy_or_ragged(data: Value) -> bool:
    """Whether an array, or one that it is a view of, may be on disk or have uneven rows.

    For example:

        rows = np.load(path, mmap_mode="r")[:1000]
    """
    return any(
        (maker or "").endswith(numpy_api.LAZY_OR_RAGGED)
        or (site and _has_lazy_or_ragged_option(site, maker))
        for array in breadth_first([data], _viewed)
        for _, site, maker in allocations(array, (Kind.ARRAY,))
    )


def _viewed(array: Value) -> Iterator[Value]:
    for _, site, _ in allocations(array, (Kind.ARRAY,)):
        if site and site.tag in (Tag.ITEM, Tag.UNPACK):
            yield site.base
        elif site and site.method and not is_library(site.callee):
            yield site.receiver


def _has_lazy_or_ragged_option(site: Value, maker: str | None) -> bool:
    given = site.arguments if site.tag == Tag.CALL else Arguments()
    option = given.get(1 if maker == "numpy.load" else None, "mmap_mode", "allow_pickle")
    return option is not None or any(value.name in ("object", "object_") for value in given.values)


def _shares_variable(term: Value, read: Value) -> bool:
    ours, theirs = (binding_frame(each.frame, read.identifier) for each in (term, read))
    return ours.body is theirs.body


def _changes_after(data: Value, call: Value) -> bool:
    """Whether the generator may see later contents, which a dataset of slices would not.

    For example:

        dataset = tf.data.Dataset.from_generator(rows, ...)
        np.random.shuffle(images)
    """
    changes = []
    for term in use_def_chain(data):
        changes += [c for c in alterations(term) if c.body is call.body or c.body is data.body]
        if term.tag in (Tag.ATTR, Tag.FREE):
            alike = alterations_by_name(term.body.file, term.identifier, term.tag)
            changes += [c for c in alike if term.tag == Tag.ATTR or _shares_variable(c, term)]
        if term.tag == Tag.ATTR and len(term.points_to) > 1:
            for body in attribute_rebinders(term.body.file.group, term.identifier):
                changes += body.frame.named(term.identifier, Tag.STORE_ATTR)
    return any(c.body is not call.body or c.index > call.index for c in changes)
