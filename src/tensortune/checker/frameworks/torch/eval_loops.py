"""Loops that go over data with a PyTorch network, and what they keep of its graphs."""

import re

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.autograd import Escapes, Kept, escapes_of, terms_of
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.accumulators import (
    accumulator,
    joined_parts,
    persists_across_iterations,
)
from tensortune.checker.loops.invariance import Iteration, Variance, iteration_of
from tensortune.checker.loops.loops import Loop, unwrapped
from tensortune.checker.semantic.definitions import use_def_chain
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import allocations, is_a
from tensortune.checker.semantic.program import Group, Value
from tensortune.checker.semantic.query.memo import memoized

PASS_ON = ("zip", "enumerate", "tqdm", "iter", "islice", "track")
LOADER = re.compile(r"loader|batches|(?:^|_)dl$|_iter(?:ator)?$", re.IGNORECASE)
EVALUATION = re.compile(
    r"(?:^|_)(?:test|val|valid|validate|validation|dev|eval|evaluate|evaluation|predict|infer"
    r"|inference)(?:$|_|loader)",
    re.IGNORECASE,
)


def goes_over_loader(loop: Loop) -> bool:
    """Whether it goes over a `DataLoader`, or over something named like `test_loader`."""
    return any(
        LOADER.search(source.name or "") or is_a(source, (Kind.LOADER,))
        for source in unwrapped(loop.iterable, PASS_ON)
    )


def is_named_evaluation(loop: Loop) -> bool:
    """Whether its function, or what it goes over, is named for testing or predicting."""
    sources = unwrapped(loop.iterable, PASS_ON)
    names = [loop.frame.body.name, *(source.name or "" for source in sources)]
    return any(map(EVALUATION.search, names))


@memoized
def takes_gradients(iteration: Iteration) -> bool:
    """Whether an iteration calls `backward`, `zero_grad` or their kin."""
    return any(
        name in torch_api.GRADIENT_SIGNS or name in call.body.file.ir.aliases.get("grad", ())
        for call in iteration.calls_named(_gradient_words(iteration.loop.frame.body.file.group))
        if (name := call.callee.name)
    )


@memoized
def _gradient_words(group: Group) -> set[str]:
    aliases = [file.ir.aliases.get("grad", ()) for file in group.program.modules.values()]
    return set(torch_api.GRADIENT_SIGNS).union(*aliases)


def is_recurrent(call: Value) -> bool:
    """Whether a network is given what it gave in the iteration before.

    For example:

        for x in sequence:
            hidden = cell(x, hidden)
    """
    reached = escapes_of(call, False).reached
    return any(
        given.tag == Tag.LOOP_PHI and given.merged in reached for given in call.argument_values
    )


def accumulates_graph(loop: Loop, kept: Kept) -> bool:
    """Whether each iteration adds a tensor to something that all iterations share.

    For example:

        total += loss
        outputs.append(model(x))
    """
    term, iteration = kept.term, iteration_of(loop)
    if term.tag == Tag.COMPREHENSION:
        region = term.body.code.regions[term.loop_number]
        is_own = term.body is loop.frame.body and region == loop.region
        return is_own and (term.container_type != "generator" or any(map(_gathers, term.readers)))
    if container := kept.container:
        is_new = term.tag == Tag.CALL or iteration.variance(term.key) is Variance.VARIANT
        return is_new and _lasts(iteration, container) and not _is_bounded(iteration, container)
    parts = terms_of(term) if term.tag == Tag.OP else joined_parts(term)
    return any(accumulator(loop, part, term) for part in parts if part.tag != Tag.CONST)


def _gathers(reader: Value) -> bool:
    return reader.tag == Tag.CALL and reader.callee.name in ("sum", "list", "tuple", "extend")


def _lasts(iteration: Iteration, container: Value) -> bool:
    """Whether a container outlives the iteration. So does `history[key]`, if `history` does."""
    if container.tag == Tag.ITEM and len(container.inputs) == 2:
        return _lasts(iteration, container.base)
    if container.method == "setdefault":
        return _lasts(iteration, container.receiver)
    return persists_across_iterations(iteration, container)


def _is_bounded(iteration: Iteration, container: Value) -> bool:
    """Whether it is a `deque(maxlen=n)`, or the loop also takes items out of it."""
    for _, site, maker in allocations(container, (Kind.LIST,)):
        if maker == "collections.deque" and site and site.arguments.get(1, "maxlen"):
            return True
    removals = iteration.calls_named({"clear", "pop", "popleft"})
    return any(call.method and call.receiver.name == container.name for call in removals)


def escapes_of_whole(kept: Kept) -> list[Escapes]:
    """Return what becomes of the total, or of the container wherever it is named."""
    container = kept.container
    while container and container.tag == Tag.ITEM and len(container.inputs) == 2:
        container = container.base
    if container and container.method == "setdefault":
        container = container.receiver
    wholes = use_def_chain(container) if container else []
    return [escapes_of(whole, True) for whole in wholes or [kept.term]]
