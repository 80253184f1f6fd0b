"""Whether the start and the parts of a growing array can be joined after the loop."""

from tensortune.checker.edits.bindings import has_start, is_set_at
from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.loops.accumulators import accumulator, joined_parts
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.semantic.kinds import GRAPH_VALUES, SCALARS, Kind
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import kind_of


def can_join_afterwards(repetition: Repetition) -> bool:
    """Whether the value from before the loop is shown to be an array that can be joined.

    The new call also runs, on that value alone, where no iteration would have joined anything. Here
    it would fail:

        whole = None
        for part in parts:
            whole = part if whole is None else np.concatenate([whole, part])
    """
    loop, site = repetition
    blocks = {region.kind for _, region in site.regions() if region.first >= loop.first}
    start = accumulator(loop, joined_parts(site)[0], site)
    if start is None or Block.TRY in blocks:  # A handler may be there for parts that do not fit.
        return False
    if start.tag == Tag.LOOP_PHI:
        if not has_start(start) or not is_set_at(start.initial, start):
            return False
        start = start.initial
    kinds = set(map(kind_of, start.points_to))
    if blocks.isdisjoint((Block.THEN, Block.ELSE)):
        return kinds.isdisjoint((*SCALARS, Kind.NONE))
    # The test may stand for "there is such an array", so that the start proves nothing by running.
    is_torch = any(name.startswith("torch.") for name in library_names(site.callee))
    return kinds <= ({Kind.TORCH_TENSOR} if is_torch else {*GRAPH_VALUES, Kind.ARRAY, Kind.LIST})
