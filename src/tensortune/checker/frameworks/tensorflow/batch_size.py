"""How many rows the code shows a batch to have, as in `x[np.newaxis]` or `x[i : i + 32]`."""

from collections.abc import Iterator

from tensortune.checker.frameworks.numpy import numpy_api
from tensortune.checker.frameworks.numpy.numpy_api import SIZE_POSITION
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.pipeline import sources
from tensortune.checker.frameworks.tensorflow.tf_api import KEEP_COUNT, api_name
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import default_of
from tensortune.checker.semantic.constant_ints import integers, max_length, upper_bound
from tensortune.checker.semantic.containers import mutations
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import NUMBERS, Kind
from tensortune.checker.semantic.list_elements import expressions
from tensortune.checker.semantic.names import is_library, library_names
from tensortune.checker.semantic.points_to.objects import Allocation, Holds, is_a
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.query.memo import fixpoint

Counts = Iterator[int | None]
"""A bound for each way in which a value may come about, or None where the code shows none."""
GROWN = 0
"""The count of an array that rows are joined to, whose first size then says nothing."""


def max_rows(batch: Value) -> int | None:
    """Return the length of its first axis, on the paths that show one."""
    return _most(_counts(batch))


def _most(counts: Counts) -> int | None:
    found = list(counts)
    return None if GROWN in found else max(filter(None, found), default=None)


def _counts(batch: Value | None) -> Counts:
    terms = definitions(batch) if batch else []
    if not terms:
        yield None
    for term in terms:
        yield from _of_term(term)


@fixpoint((None,))
def _of_term(term: Value) -> tuple[int | None, ...]:
    return tuple(dict.fromkeys(_as_written(term)))


def _as_written(term: Value) -> Counts:
    if term.tag == Tag.CALL:
        yield from _of_call(term)
    elif _is_list_sum(term):  # As in `[token] + states`.
        yield from (*_counts(next(iter(term.left.operands), None)), None)
    elif term.is_op("+", "-", "*", "/"):
        arrays = [part for part in term.operands if is_a(part, NUMBERS) is not Holds.MUST]
        if len(arrays) == 1 or (arrays and term.is_op("-", "/")):  # As in `(x - mean) / spread`.
            yield from _counts(arrays[0])
        if len(arrays) != 1:
            yield None  # Another array may broadcast it.
    elif term.tag == Tag.CONTAINER and term.inputs:  # Several inputs, or rows written out.
        is_dict = term.container_type == "dict"
        first = term.operand(1 if is_dict else 0)
        is_written = not is_dict and (first.tag == Tag.CONTAINER or first.method == "tolist")
        yield from [max_length(term)] if is_written else _counts(first)
    elif term.tag == Tag.ITEM:
        yield from _of_subscript(term)
    elif term.tag == Tag.ATTR and term.identifier == "values":
        yield from _counts(term.base)
    else:
        yield from _of_dataset_element(term)
    if term.tag == Tag.ELEMENT:
        yield from _of_split(term.iterable)
    if term.tag in (Tag.ELEMENT, Tag.ITEM) and is_a(term.base, (Kind.LIST,)):
        for item in expressions(term):
            yield from _of_term(item) if item is not term else ()


def _of_call(call: Value) -> Counts:
    name, arguments = call.callee.name, call.arguments
    is_method = bool(call.method) and not is_library(call.callee)
    subject, axis = next(iter(arguments.values), None), arguments.get(1, "axis")
    if name == "reshape":
        yield from _first_size(arguments.get(0 if is_method else 1, "shape", "newshape"))
        array = call.receiver if is_method else subject
        if _is_picked(array) or (_has_planes(call) and _is_one_image(array)):
            yield 1  # As in `image.reshape(-1, 28, 28, 1)`.
    elif is_method and name in numpy_api.OWN_ROWS:
        yield from _counts(call.receiver)
    elif name in tf_api.SHAPED_MAKERS:
        yield from _first_size(arguments.get(0, "shape"))
    elif name in SIZE_POSITION and (spelt := library_names(call.callee)):
        position = SIZE_POSITION[name][0] if spelt[0].startswith("numpy.") else 0
        yield from _first_size(arguments.get(position, "size", "shape"))
    elif name == "expand_dims" and axis:
        yield from [1] if upper_bound(axis) == 0 else [*_counts(subject), None]
    elif name == "atleast_2d" or (name == "array" and arguments.get(None, "ndmin")):
        yield from (1, None)
    elif name == "resize" and not is_method and _is_of_tensorflow(call):
        yield from (*_counts(subject), None)  # A lone image has no batch axis.
    elif name in ("vstack", "concatenate") and subject and _is_single(subject):
        yield from _counts(subject.subject)
    elif name in numpy_api.JOINS and _joins_rows(call):
        yield GROWN
    elif name == "stack" and axis and upper_bound(axis) != 0:
        yield None
    elif name in tf_api.KEEP_ROWS and subject:
        for term in definitions(subject):
            yield from [max_length(term)] if _is_listed(term, name) else _of_term(term)
    else:
        yield None


def _joins_rows(call: Value) -> bool:
    axis = call.arguments.get(2 if call.callee.name == "append" else 1, "axis")
    return axis is None or upper_bound(axis) == 0


def _is_listed(term: Value, taker: str) -> bool:
    """Whether it is a list of rows. A data frame is also made from columns."""
    is_columns = taker == "DataFrame" and term.container_type != "list"
    return (term.tag in (Tag.CONTAINER, Tag.COMPREHENSION) or _is_list_sum(term)) and not is_columns


def _is_list_sum(term: Value) -> bool:
    return term.is_op("+") and term.left.tag == Tag.CONTAINER


def _is_of_tensorflow(call: Value) -> bool:
    return any(map(api_name, library_names(call.callee)))


def _is_picked(row: Value | None) -> bool:
    """Whether it is one element of an array, like `images[i]`. That is seldom a whole batch."""
    if row is None or row.tag not in (Tag.ELEMENT, Tag.ITEM):
        return False
    is_one = row.tag == Tag.ELEMENT or is_a(row.key, (Kind.INT,)) is Holds.MUST
    return is_one and is_a(row.base, (Kind.ARRAY,)) is Holds.MUST


def _has_planes(reshape: Value) -> bool:
    """Whether a `reshape` gives over two axes. With only two, each pixel may be a row."""
    last = reshape.argument(-1)
    return len(last.inputs if last.tag == Tag.CONTAINER else reshape.arguments.values) > 2


def _is_one_image(array: Value | None) -> bool:
    terms = definitions(array) if array else []
    return bool(terms) and all(_makes_one_image(term) for term in terms)


@fixpoint(False)
def _makes_one_image(term: Value) -> bool:
    """Whether it is one image, as `cv2.imread(path) / 255` is."""
    if term.is_op("/"):
        return _is_one_image(term.left)
    name = term.callee.name if term.tag == Tag.CALL else None
    if term.method and name in numpy_api.OWN_ROWS:
        return _is_one_image(term.receiver)
    if name in ("array", "asarray"):
        return _is_one_image(term.arguments.get(0))
    spelt = library_names(term.callee) if name in numpy_api.ONE_IMAGE else ()
    return any(each.startswith("cv2.") or name != "resize" for each in spelt)


def _is_single(items: Value) -> bool:
    return items.tag == Tag.CONTAINER and max_length(items) == 1


def _of_subscript(item: Value) -> Counts:
    first = _first_key(item)
    if first.name == "newaxis" or (first.tag == Tag.CONST and first.literal is None):
        yield 1
    elif first.is_op("...") or (first.is_op("slice") and _is_whole(first)):
        yield from _counts(item.base)
    elif first.is_op("slice"):
        yield from _slice_length(first.start, first.stop)
    else:  # It picks one row for each index in a list or an array.
        for key in definitions(first):
            if key.tag == Tag.CONTAINER and key.container_type == "list" and not mutations(key):
                yield from (max_length(key), None)
            else:
                is_drawn = key.tag == Tag.CALL and key.callee.name == "randint"
                yield from _of_call(key) if is_drawn else [None]


def _first_key(item: Value) -> Value:
    key = item.key
    is_tuple = key.tag == Tag.CONTAINER and key.container_type == "tuple"
    return key.subject if is_tuple and key.inputs else key


def _is_whole(key: Value) -> bool:
    return all(part.tag == Tag.CONST and part.literal is None for part in key.operands)


def _slice_length(start: Value, stop: Value) -> Counts:
    """Yield the `n` of `i : i + n`, `i - n : i`, `i * n : (i + 1) * n` and `: n`."""
    if stop.tag == Tag.CALL and stop.callee.name == "min":
        bounds = [list(_slice_length(start, end)) for end in stop.arguments.positional]
        yield from next(filter(any, bounds), [None])
    elif start.tag == Tag.CONST:
        yield from _size(stop)
    elif stop.is_op("+") and start in stop.operands:
        yield from _size(stop.right if stop.left is start else stop.left)
    elif start.is_op("-") and len(start.inputs) == 2 and start.left is stop:
        yield from _size(start.right)
    elif start.is_op("*") and stop.is_op("*"):
        shared = [part for part in start.operands if part in stop.operands]
        yield from [*_size(shared[0]), None] if len(shared) == 1 else [None]
    else:
        yield None


def _first_size(shape: Value | None) -> Counts:
    for term in definitions(shape) if shape else [None]:
        if term and _is_list_sum(term):
            term = term.left
        if term and term.tag == Tag.CONTAINER and term.inputs:
            term = term.subject
        yield from _size(term)


def _size(size: Value | None) -> Counts:
    """Yield a size's bound, and the default of a parameter that nothing is shown to pass."""
    yield upper_bound(size)
    if size and size.tag == Tag.PARAM and not size.frame.entry and not size.body.callers:
        yield upper_bound(default_of(size))


def _of_dataset_element(term: Value) -> Counts:
    """Yield the `n` of `for x, y in dataset.batch(n):`."""
    while term.tag == Tag.UNPACK:
        term = term.base
    iterable = term.iterable if term.tag == Tag.ELEMENT else None
    while iterable and iterable.tag == Tag.CALL and not is_a(iterable, (Kind.DATASET,)):
        is_plain = iterable.callee.name in ("enumerate", "tqdm")
        iterable = iterable.arguments.get(0) if is_plain else None
    through = KEEP_COUNT - {"batch"} | {"take", "skip", "repeat"}
    for source in sources(iterable, through) if iterable else ():
        yield from _batch_size(source) if source else ()
    yield None  # A map may give more rows than it takes.


def _of_split(parts: Value) -> Counts:
    """Yield the rows in each part of `np.array_split(x, n)`."""
    for call in definitions(parts):
        if call.tag == Tag.CALL and call.callee.name in numpy_api.SPLITS and len(call.inputs) == 3:
            counts = integers(call.argument(1))
            rows = _most(_counts(call.argument(0)))
            yield from [-(-rows // max(min(counts), 1))] if counts and rows else ()


def _batch_size(source: Allocation) -> Counts:
    if source.site and source.maker == "batch":
        yield from _size(source.site.arguments.get(0, "batch_size"))
    elif source.site and (source.maker or "").endswith("_dataset_from_directory"):
        size = source.site.arguments.get(None, "batch_size")
        yield from _size(size) if size else [tf_api.DEFAULT_BATCH_SIZE]


def is_one_row(result: Value) -> bool:
    """Whether all that reads an array takes it for a single row, as `y[0]` and `float(y)` do."""
    readers = [reader for reader in result.readers if not _takes_any_size(reader)]
    return bool(readers) and all(_takes_one_row(reader, result) for reader in readers)


def _takes_any_size(reader: Value) -> bool:
    if reader.tag in (Tag.LOOP_PHI, Tag.PHI):
        return all(later.tag == Tag.LOOP_PHI for later in reader.readers)
    return reader.tag == Tag.CALL and reader.callee.name in ("print", "fit", "train_on_batch")


def _takes_one_row(reader: Value, array: Value) -> bool:
    if reader.tag in (Tag.ITEM, Tag.STORE_ITEM) and reader.base is array:
        first = _first_key(reader)
        return first.tag == Tag.CONST and first.literal == 0
    if reader.tag == Tag.UNPACK:
        return bool(reader.position == 0)
    if reader.tag == Tag.ATTR:
        is_bare = all(len(call.inputs) == 1 for call in reader.readers)
        return is_bare and reader.identifier in ("item", "argmax")
    is_bare = reader.tag == Tag.CALL and len(reader.inputs) == 2
    return is_bare and reader.callee.name in ("float", "int", "argmax")
