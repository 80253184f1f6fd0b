"""Turn TensorFlow's ops into the IR's nodes and tensors."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from tensortune.graph.formats.tf import roles
from tensortune.graph.formats.tf.constants import Constant
from tensortune.graph.formats.tf.inliner import PLACEHOLDERS
from tensortune.graph.formats.tf.ops import Body, Op, Ref
from tensortune.graph.formats.tf.shapes.arithmetic import multiply_adds
from tensortune.graph.formats.tf.shapes.arrays import gather_axis
from tensortune.graph.formats.tf.shapes.inference import NOT_KNOWN, Inference
from tensortune.graph.ir import Effect, Graph, Node, Origin, Role, Tensor

COUNTERS = ("int32", "int64", "uint32", "uint64", "bool", "string")
"""Variables of these types hold steps and seeds, not weights."""
PASSING, SPARSE_SEGMENTS = roles.PASSING.split(), roles.SPARSE_SEGMENTS.split()


class IRBuilder:
    """Converts bodies whose shapes are inferred, and makes each tensor once."""

    def __init__(
        self, inference: Inference, stored: Mapping[Op, Constant], has_variables: bool
    ) -> None:
        self.inference, self.stored, self.has_variables = inference, stored, has_variables
        self.tensors: dict[Ref, Tensor] = {}

    def tensor(self, ref: Ref) -> Tensor:
        if ref not in self.tensors:
            self.tensors[ref] = self._tensor(ref)
        return self.tensors[ref]

    def _tensor(self, ref: Ref) -> Tensor:
        (op, index), fact = ref, self.inference.fact(ref)
        name, dtype = f"{op.name}:{index}", fact.dtype or op.dtypes[index]
        if op.exports:
            return Tensor(self.tensor(op.exports[index]).name, dtype, fact.shape)
        if op.type in PLACEHOLDERS or op.type == "_Arg":
            return Tensor(name if op.proto else op.name, dtype, fact.shape, Origin.INPUT)
        if constant := self.stored.get(op):
            is_weight = constant.is_weight and not self.has_variables
            known = constant.content, constant.values
            return Tensor(name, dtype, fact.shape, Origin.CONSTANT, is_weight, *known)
        if roles.ROLES.get(op.type) is Role.SOURCE:
            is_weight = op.type in roles.VARIABLES and dtype not in COUNTERS
            return Tensor(name, dtype, fact.shape, Origin.VARIABLE, is_weight)
        return Tensor(name, dtype, fact.shape)

    def graph(self, body: Body, inputs: Collection[Op]) -> Graph:
        own = set(body.ops)
        return Graph(
            body.name,
            tuple(self._node(op, own) for op in body.ops),
            inputs=tuple(self.tensor((op, 0)) for op in inputs),
            outputs=tuple(map(self.tensor, body.outputs)),
            targets=tuple(dict.fromkeys(op.name for op in body.targets if op in own)),
            back_edges=tuple(
                (producer.name, op.name) for op in body.ops for producer, _ in op.returning
            ),
        )

    def _node(self, op: Op, own: set[Op]) -> Node:
        is_made_up = op.proto is None
        inputs = tuple(map(self.tensor, dict.fromkeys(op.inputs) if is_made_up else op.inputs))
        outputs = tuple(map(self.tensor, op.outputs()))
        subgraphs = tuple(self.graph(body, body.arguments) for body in op.bodies)
        role, effect = self._role(op), roles.effect_of(op.type)
        if subgraphs:
            effect = max((n.effect for g in subgraphs for n in g.nodes), default=Effect.NONE)
        products = None
        if role in (Role.MATMUL, Role.CONVOLUTION) and outputs and outputs[0].shape is not None:
            with suppress(*NOT_KNOWN):
                products = multiply_adds(self.inference.call(op), outputs[0].shape)
        attributes: Any = tuple(sorted(op.attrs.items()))
        if role is Role.SOURCE or is_made_up or op.returning:
            attributes = (outputs[0].content if outputs else None) or op.name
        return Node(
            op.name,
            op.type,
            role,
            inputs,
            outputs,
            after=tuple(dict.fromkeys(other.name for other in op.after if other in own)),
            scope=op.scope,
            effect=effect,
            attributes=attributes,
            numbers={"boundaries": op.attrs["boundaries"]} if "boundaries" in op.attrs else {},
            multiply_adds=products,
            overwrites=inputs[:1] if effect is Effect.WRITES and not subgraphs else (),
            subgraphs=subgraphs,
            is_made_up=is_made_up,
        )

    def _role(self, op: Op) -> Role:
        role = roles.ROLES.get(op.type, Role.OTHER)
        if role is Role.LOOKUP:
            with suppress(*NOT_KNOWN):
                if not op.attrs.get("batch_dims") and not gather_axis(self.inference.call(op)):
                    return role
            return Role.MOVE
        if op.type in SPARSE_SEGMENTS and _takes_stored(op):
            return Role.LOOKUP
        if role is Role.BATCH_NORM and op.attrs.get("is_training"):
            return Role.REDUCTION
        return Role.REDUCTION if op.type == "Einsum" and len(op.inputs) == 1 else role


def _takes_stored(op: Op, most_steps: int = 8) -> bool:
    producer = op.inputs[0][0] if op.inputs else op
    if producer.type in PASSING and most_steps:
        return _takes_stored(producer, most_steps - 1)
    return producer.type == "Const" or producer.type in roles.VARIABLES
