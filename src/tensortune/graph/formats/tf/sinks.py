"""Choose the outputs of a graph that declares none."""

import re
from collections.abc import Container

from tensortune.graph.formats.tf.frames import SWITCHES
from tensortune.graph.formats.tf.inliner import MERGES, PLACEHOLDERS
from tensortune.graph.formats.tf.ops import Body, Op, Ref
from tensortune.graph.formats.tf.roles import BATCH_NORMS, ROLES, effect_of
from tensortune.graph.ir import Effect, Role

FROZEN_OUTPUT = re.compile(r"Identity(_\d+)?")
WITH_BY_PRODUCTS = (*MERGES, *BATCH_NORMS.split())


def sinks(top: Body, written: Container[str]) -> list[Ref]:
    """Return the tensors that nothing reads and that may be results.

    `written` has the names of the top graph's own nodes, without those of inlined calls.
    """
    used = {other for op in top.ops for other in op.needs()}
    own = (op for op in top.ops if op.name in written or op.exports)
    unused = [op for op in own if op not in used and _may_be_output(op)]
    frozen = [op for op in unused if op.type == "Identity" and FROZEN_OUTPUT.fullmatch(op.name)]
    if frozen and any(map(_is_traced_argument, top.ops)):
        unused = frozen
    refs = (ref for op in unused for ref in op.outputs())
    return [(op, index) for op, index in refs if index == 0 or op.type not in WITH_BY_PRODUCTS]


def _may_be_output(op: Op) -> bool:
    is_scaffolding = op.type in SWITCHES or op.name.endswith("/pred_id")
    is_source = ROLES.get(op.type) is Role.SOURCE
    return not (is_scaffolding or is_source or effect_of(op.type) in (Effect.ACTS, Effect.WRITES))


def _is_traced_argument(op: Op) -> bool:
    """Whether it is an argument of a `tf.function`, whose results are `Identity` nodes.

    Only `tf.function` leaves this attribute.
    """
    return op.type in PLACEHOLDERS and bool(op.proto) and "_user_specified_name" in op.proto.attr
