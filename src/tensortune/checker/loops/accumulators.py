"""Recognise accumulators, which each iteration adds to: a total, a joined array, a list."""

import re
from collections.abc import Iterator
from functools import partial

from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.loops.invariance import Iteration, Variance, iteration_of
from tensortune.checker.loops.loops import Loop, Repetition
from tensortune.checker.semantic.calls import argument_for
from tensortune.checker.semantic.containers import aliases, mutations
from tensortune.checker.semantic.definitions import use_def_chain
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.mutation import attribute_rebinders
from tensortune.checker.semantic.path_conditions import Guard, guards
from tensortune.checker.semantic.points_to.objects import Holds, allocations, is_a
from tensortune.checker.semantic.program import Body, ByBody, Value, by_body
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.stdlib import words
from tensortune.checker.semantic.uses import uses

STORES = {Tag.ATTR: Tag.STORE_ATTR, Tag.FREE: Tag.STORE_NAME, Tag.ITEM: Tag.STORE_ITEM}
"""The tag of the store that goes with each kind of read."""
SIZES = words("shape size numel nelement ndim dim dtype device len isinstance type")
CONVERSIONS = words("to cpu cuda detach float double long astype contiguous")
"""Methods that give the same items again."""
BLANKS = words("empty zeros array tensor Tensor FloatTensor")
JOINERS = words("concat concatenate cat vstack hstack dstack row_stack column_stack append")
DATA_SIZE = re.compile(r"^(?:shape|size|T)$|seq|_len|length|steps|batch|frames")


def joined_parts(call: Value) -> list[Value]:
    """Return what a call of `concat` or its kin joins, as far as that is written out."""
    given = call.arguments.values
    if call.callee.name == "append":
        parts = given[:2] if len(given) > 1 else []
    else:
        lists = [t for v in given[:2] for t in (v.operands if v.is_op("+") else [v])]
        parts = [part for each in lists if each.tag == Tag.CONTAINER for part in each.operands]
    return list(map(_unconverted, parts))


def _unconverted(value: Value) -> Value:
    while value.method in CONVERSIONS:
        value = value.receiver
    return value


def _forms(result: Value) -> list[Value]:
    """Return a result, and the later terms of its body that have the same items."""
    found = aliases(result)
    for form in found:
        reads = [r for r in form.readers if r.tag == Tag.ATTR and r.identifier in CONVERSIONS]
        calls = [call for read in reads for call in read.readers if call.method == read.identifier]
        found += [alias for call in calls for alias in aliases(call) if alias not in found]
    return found


def _readers(result: Value) -> list[Value]:
    return [reader for form in _forms(result) for reader in form.readers]


def may_be_carried(part: Value) -> bool:
    """Test cheaply whether a value can come from an earlier iteration, before loops are sought."""
    return part.tag in (Tag.LOOP_PHI, Tag.PHI, Tag.PARAM, Tag.ANNOTATED, *STORES)


def may_keep_results(body: Body) -> bool:
    """Test more cheaply than `may_be_kept`, for the many `forward` methods that join tensors."""
    keepers = (Tag.LOOP_PHI, *STORES.values())
    return body.name != "forward" or any(term[0] in keepers for term in body.peek().terms)


def may_be_kept(call: Value) -> bool:
    """Test cheaply whether a later iteration can join more to what a call has joined."""
    parts = [part for part in joined_parts(call) if may_be_carried(part)]
    readers = _readers(call) if parts else []
    if any(r.tag == Tag.LOOP_PHI or any(_is_same_place(p, r) for p in parts) for r in readers):
        return True
    is_returned = any(reader.tag == Tag.RETURN for reader in readers)
    return is_returned and call.body.name != "forward" and any(p.tag == Tag.PARAM for p in parts)


def accumulator(loop: Loop, part: Value, result: Value) -> Value | None:
    """Return the variable or field that hands a result on, to be this part of the next result.

    for batch in batches:
        rows = np.concatenate([rows, batch])  # `rows`
    """
    for term in use_def_chain(part):
        is_own = term.tag == Tag.LOOP_PHI and term.frame is loop.frame
        if is_own and term.body.code.regions[term.loop_number] == loop.region:
            return term if _is_handed_on(term, result) else None
    return part if _is_stored_back(iteration_of(loop), part, result) else None


def _is_handed_on(held: Value, result: Value) -> bool:
    if held.tag != Tag.LOOP_PHI:
        return any(_is_same_place(held, reader) for reader in _readers(result))
    ends = [end for end in held.operands if end.index > held.index]
    reached = {earlier.merged for end in ends for earlier in use_def_chain(end)}
    return any(form.merged in reached for form in _forms(result))


def is_restarted(loop: Loop, held: Value) -> bool:
    """Whether some iterations, other than the first, start an accumulator anew.

    if len(batch_ids) == 32:
        rows = np.empty((0, 3))
    """
    steps = use_def_chain(held) if held.tag == Tag.LOOP_PHI else []
    return any(
        any(map(_is_blank, step.operands))
        and not _tests_start(step.frame.value(step.test_index), held)
        for step in steps
        if step.tag == Tag.PHI and step.test_index is not None and loop.path(step)
    )


def _is_blank(value: Value) -> bool:
    is_made = value.tag == Tag.CALL and value.callee.name in BLANKS
    return is_made or value.tag in (Tag.CONST, Tag.CONTAINER)


def _tests_start(test: Value, held: Value) -> bool:
    is_first = test.is_op("==") and test.right.literal == 0 and not test.left.is_op("%")
    return is_first or held in test.operands


def _is_stored_back(iteration: Iteration, read: Value, result: Value) -> bool:
    """Whether a result is stored where the next iteration reads it, as in `self.rows = ...`."""
    if read.tag not in STORES or not _is_handed_on(read, result):
        return False
    if read.tag != Tag.FREE and not persists_across_iterations(iteration, read.base):
        return False
    if read.tag == Tag.ITEM:
        return _comes_again(iteration, read.key)
    return not any(store.body is not result.body for store in _stores_in(iteration, read))


def _comes_again(iteration: Iteration, key: Value) -> bool:
    """Whether each iteration meets a key: it is constant, or an inner loop goes over the keys."""
    row = key.base if key.tag == Tag.UNPACK else key
    if row.tag == Tag.ELEMENT and iteration.loop.path(row.iterable):
        return row.iterable.method in ("items", "keys") or iteration.is_invariant_object(key)
    return iteration.variance(key) is Variance.INVARIANT


def _is_same_place(read: Value, store: Value) -> bool:
    if store.tag != STORES.get(read.tag) or store.identifier != read.identifier:
        return False
    pairs = zip(read.operands[:2], store.operands[:-1], strict=False)
    return all(a.merged is b.merged or (a.name and a.name == b.name) for a, b in pairs)


def _stores_in(iteration: Iteration, read: Value) -> Iterator[Value]:
    for body in attribute_rebinders(read.body.file.group, read.identifier):
        yield from filter(iteration.runs, body.frame.named(read.identifier, STORES[read.tag]))


def persists_across_iterations(iteration: Iteration, container: Value) -> bool:
    """Whether each iteration meets the same object: one from outside, or a field of such a one."""
    if container.tag == Tag.FREE:
        return iteration.identity_variance(container) is Variance.INVARIANT and not any(
            term.tag != Tag.FREE and iteration.loop.path(term) for term in use_def_chain(container)
        )
    if container.tag == Tag.IMPORT or not iteration.loop.path(container):
        return True
    if container.tag == Tag.PARAM:
        given = container.frame.entry and argument_for(container)
        return given is not None and persists_across_iterations(iteration, given)
    if container.tag in (Tag.PHI, Tag.ANNOTATED):
        return all(persists_across_iterations(iteration, part) for part in container.operands)
    if container.tag == Tag.ITEM and container.key.tag != Tag.CONST:
        return False
    if container.tag not in (Tag.ATTR, Tag.ITEM):
        return False
    has_same_base = persists_across_iterations(iteration, container.base)
    return has_same_base and not _is_replaced(iteration, container)


def _is_replaced(iteration: Iteration, read: Value) -> bool:
    if read.tag == Tag.ITEM:
        return len(read.inputs) > 2 and bool(iteration.loop.path(read.stored))
    return iteration.sets_attribute(read.identifier)


def is_read_whole(loop: Loop, held: Value, result: Value) -> bool:
    """Whether an iteration does more with an accumulator than add to it and ask its size.

    tokens = torch.cat([tokens, new])
    new = model(tokens)
    """
    if held.tag == Tag.LOOP_PHI:
        is_after = partial(_comes_after, loop)
        starts = (held, *_forms(result))
        readers = [use.reader for start in starts for use in uses(start, is_closed=is_after)]
    else:
        named = held.base if held.tag == Tag.ITEM else held
        reads = [named]
        if named.tag in (Tag.ATTR, Tag.FREE):
            name, group = named.identifier, held.body.file.group
            reads = [r for b in group.mentioning(name) for r in b.frame.named(name, named.tag)]
        if named is not held:
            reads = [item for read in reads for item in read.readers if _may_be_item(item, held)]
        readers = [*(reader for read in reads for reader in read.readers), *_readers(result)]
    runs = iteration_of(loop).runs
    return any(runs(reader) and not _only_grows_or_measures(reader, held) for reader in readers)


def _comes_after(loop: Loop, term: Value) -> bool:
    return term.frame is loop.frame and (term.index >= loop.end or term.tag == Tag.RETURN)


def _may_be_item(term: Value, item: Value) -> bool:
    keys = [each.key for each in (term, item) if each.tag == Tag.ITEM]
    differ = len(keys) == 2 and keys[0].tag == keys[1].tag == Tag.CONST
    return not (differ and keys[0].literal != keys[1].literal) and not term.is_op("in", "not in")


def _only_grows_or_measures(reader: Value, held: Value) -> bool:
    is_conversion = reader.method in CONVERSIONS or reader.name in CONVERSIONS
    if reader.tag == Tag.CONTAINER or is_conversion or _joins_lists(reader):
        return all(_only_grows_or_measures(outer, held) for outer in reader.readers)
    if reader.tag == Tag.CALL:
        callee = reader.callee.name
        is_measured = callee in SIZES or callee == "set_loop_options"
        return is_measured or (callee in JOINERS and _is_handed_on(held, reader))
    is_stored = reader.tag in (Tag.PHI, Tag.LOOP_PHI, *STORES.values())
    is_tested = reader.is_op("is", "is not", "==", "!=") and _is_blank(reader.right)
    return is_stored or is_tested or reader.name in SIZES


def _joins_lists(term: Value) -> bool:
    return term.is_op("+") and any(part.tag == Tag.CONTAINER for part in term.operands)


def is_growing_list(iteration: Iteration, value: Value) -> bool:
    """Whether it is one list, which every iteration appends to and none shortens.

    for batch in batches:
        losses.append(step(batch))
    """
    lists = allocations(value, (Kind.LIST,))
    if is_a(value, (Kind.LIST,)) is not Holds.MUST or len(lists) > 1:
        return False
    _, site, maker = lists[0]
    if site is None or maker == "collections.deque" or iteration.runs(site):
        return False
    changes = list(iteration.run_among(_mutations(site)))
    return bool(changes) and all(
        change.method in ("append", "extend") and not any(guards(change, iteration.loop.first))
        for change in changes
    )


@memoized
def _mutations(container: Value) -> ByBody:
    return by_body(mutations(container))


def is_filling_buffer(repetition: Repetition) -> bool:
    """Whether a test of some size decides if the site runs, as when a buffer is filled.

    while len(samples) < 1000:
        samples = np.append(samples, draw())
    """
    loop, site = repetition
    tests = list(iteration_of(loop).guards(site))
    if loop.region and loop.region.kind == Block.WHILE:
        tests.append(Guard(loop.frame.value(loop.region.control), True))
    return any(guard.is_upper_bound and _is_size(guard.test.left) for guard in tests)


def _is_size(value: Value) -> bool:
    if value.tag == Tag.LOOP_PHI:  # A count of the items so far.
        steps = [end.right for end in value.updates if end.is_op("+")]
        return any(step.tag != Tag.LOOP_PHI and _is_size(step) for step in steps)
    return (value.subject if value.tag in (Tag.CALL, Tag.ITEM) else value).name in SIZES


def is_over_data(loop: Loop) -> bool:
    """Whether it goes over the steps of a sequence or the rows of a batch.

    for t in range(x.shape[1]): ...
    for t in range(seq_len): ...
    """
    iterable = loop.iterable
    is_range = iterable and iterable.tag == Tag.CALL and iterable.callee.name == "range"
    bounds = iterable.argument_values if iterable and is_range else []
    bounds += [part for bound in bounds if bound.tag == Tag.OP for part in bound.operands]
    reads = [b.subject if b.tag in (Tag.CALL, Tag.ITEM, Tag.UNPACK) else b for b in bounds]
    reads = [read.callee if read.tag == Tag.CALL else read for read in reads]
    return any(DATA_SIZE.search(read.name or "") for read in reads)
