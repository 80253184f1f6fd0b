"""Liveness and definite assignment of variables. The IR drops the paths on which one is unset."""

from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.semantic.program import Value
from tensortune.core.graphs import breadth_first

CONDITIONAL = (Block.THEN, Block.ELSE, Block.HANDLER)
MERGES = (Tag.PHI, Tag.LOOP_PHI)


def has_start(carried: Value) -> bool:
    """Whether a variable that a loop assigns is also set before it."""
    return bool(carried.inputs) and carried.inputs[0] < carried.index


def is_live(value: Value) -> bool:
    """Whether something reads it, other than to merge it with values that nothing reads."""
    tests = value.body.regions_by_control
    terms = breadth_first([value], lambda term: term.readers)
    return any(t.index in tests or (t is not value and t.tag not in MERGES) for t in terms)


def is_set_at(value: Value, site: Value) -> bool:
    """Whether every path to a site, in the same body, computes the value."""
    if value.tag == Tag.LOOP_PHI and not has_start(value):
        return False
    around = dict(site.regions())
    is_shared = value.tag in (Tag.CONST, Tag.FREE)  # One term stands for all their reads.
    return is_shared or all(n in around for n, r in value.regions() if r.kind in CONDITIONAL)


def reads_unset_variable(term: Value) -> bool:
    """Whether an operand is set in only one arm of an earlier branch. No compiler allows that."""
    merges = term.tag in MERGES or term.is_op("and", "or")
    return not merges and not all(is_set_at(operand, term) for operand in term.operands)
