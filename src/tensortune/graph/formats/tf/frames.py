"""Fold TensorFlow 1's frames of `Enter`, `Switch` and `Merge` nodes into loops and branches."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from tensortune.core.graphs import topological_order
from tensortune.core.names import Names
from tensortune.graph.formats.tf.functions import refuse_depth
from tensortune.graph.formats.tf.inliner import MERGES
from tensortune.graph.formats.tf.ops import Body, Op, Ref, ordered

ENTERS, EXITS = ("Enter", "RefEnter"), ("Exit", "RefExit")
SWITCHES = ("Switch", "RefSwitch", "_SwitchN")


@dataclass(eq=False)
class Region:
    """The whole graph, a loop, or one side of a branch."""

    body: Body
    owner: Op | None = None
    parent: "Region | None" = None
    depth: int = 0


def fold(path: Path, body: Body, names: Names) -> None:
    """Replace the frames of a body, in place, by made-up ops that have subgraphs."""
    if any(op.type in ENTERS or op.type in SWITCHES for op in body.ops):
        FrameFolder(path, body, names).fold()


class FrameFolder:
    """Assigns each op to a region, and then moves it there.

    A branch's `Switch` and `Merge` nodes stay around it. A loop holds all of its own.
    """

    def __init__(self, path: Path, body: Body, names: Names) -> None:
        self.path, self.names, self.ops, self.top = path, names, body.ops, Region(body)
        self.named = {op.name: op for op in body.ops}
        self.regions: dict[Hashable, list[Region]] = {}
        self.home: dict[Op, Region] = {}
        self.abandoned: set[Op | None] = set()
        """The made-up ops that are given up."""
        self.exported: dict[tuple[Region, Ref], Ref] = {}

    def fold(self) -> None:
        for op in ordered(self.ops):
            self.home[op] = self._place(op)
        for op in self.ops:
            self.home.update({producer: self.home[op] for producer, _ in op.returning})
        while circular := self._circular():
            self.abandoned |= circular
        self._move()

    def _place(self, op: Op) -> Region:
        around = [*map(self._carrying, op.inputs), *map(self._behind, op.after)]
        region = max(around, key=lambda each: each.depth, default=self.top)
        if op.type in ENTERS:
            return self._open(region, op.attrs.get("frame_name"), op, "While", ["body"])[0]
        if op.type in MERGES and region.parent and region.owner and region.owner.type != "While":
            return region.parent
        return region

    def _behind(self, op: Op) -> Region:
        """Return the region of what follows an op, which for an `Exit` is outside its loop."""
        region = self.home.get(op, self.top)
        return region.parent if op.type in EXITS and region.parent else region

    def _carrying(self, ref: Ref) -> Region:
        """Return the region that a tensor flows in. A `Switch`'s outputs open a branch's sides."""
        op, index = ref
        if op.type not in SWITCHES or len(op.inputs) != 2 or op.inputs[1][0].type == "LoopCond":
            return self._behind(op)
        condition = op.inputs[1]
        # Only `pred_id` tells two branches on one condition apart, and the first switch skips it.
        if op.inputs[0] == condition and (own := self.named.get(f"{_name_prefix(op)}/pred_id")):
            condition = own, 0
        key, home = (condition, op.type == "_SwitchN", len(op.dtypes)), self._behind(op)
        if op.type == "_SwitchN":
            branches = [f"branch{n}" for n in range(len(op.dtypes))]
            return self._open(home, key, op, "Case", branches)[index]
        return self._open(home, key, op, "If", ["then", "else"])[1 - index]

    def _open(
        self, at: Region, key: Hashable, op: Op, kind: str, branches: list[str]
    ) -> list[Region]:
        if (at, key) not in self.regions:
            refuse_depth(self.path, at.depth + 1)
            owner = Op(
                _name_prefix(op) or kind,
                kind,
                op.scope,
                bodies=[Body(branch) for branch in branches],
            )
            self.regions[at, key] = [Region(body, owner, at, at.depth + 1) for body in owner.bodies]
        return self.regions[at, key]

    def _path(self, op: Op) -> list[Region]:
        """Return the regions that an op lies in, outermost first, without the whole graph."""
        path, region = [], self.home.get(op, self.top)
        while region.parent:
            if region.owner not in self.abandoned:
                path.append(region)
            region = region.parent
        return path[::-1]

    def _circular(self) -> set[Op]:
        """Return the made-up ops that would lie on a cycle, or between two."""
        paths = {op: self._path(op) for op in self.ops}
        needs: dict[Op, list[Op]] = defaultdict(list)
        behind: dict[Op, list[Op]] = defaultdict(list)
        for op in self.ops:
            for producer in op.needs():
                left, entered = _apart(paths.get(producer, []), paths[op])
                start, end = _outermost(left, producer), _outermost(entered, op)
                needs[end].append(start)
                behind[start].append(end)
        after_cycle, before_cycle = (e.keys() - topological_order(e) for e in (needs, behind))
        return {op for op in after_cycle & before_cycle if op not in self.home}

    def _move(self) -> None:
        top, targets = self.top.body, self.top.body.targets
        top.ops, top.targets = [], []
        placed: set[Op | None] = set()
        for op in self.ops:
            body, path = top, self._path(op)
            for region in path:
                if region.owner and region.owner not in placed:
                    region.owner.name = self.names.unique(region.owner.name)
                    placed.add(region.owner)
                    body.ops.append(region.owner)
                body = region.body
            body.ops.append(op)
            body.targets += [producer for producer, _ in op.returning]
            if _is_pivot(op):
                body.targets.append(op)
            if op.type in EXITS and path and op.dtypes:
                self._export(path[-1], (op, 0))
        inputs = {op: [self._taken(ref, self._path(op)) for ref in op.inputs] for op in self.ops}
        for op in self.ops:
            op.inputs = inputs[op]
            op.after = [self._awaited(other, self._path(op)) for other in op.after]
        top.outputs = [self._taken(ref, []) for ref in top.outputs]
        top.targets += [self._awaited(op, []) for op in targets]

    def _taken(self, ref: Ref, path: list[Region]) -> Ref:
        """Route a tensor from its producer's region to `path`, and return it there."""
        left, entered = _apart(self._path(ref[0]), path)
        for region in reversed(left):
            ref = self._export(region, ref)
        for region in entered:
            _outermost([region], ref[0]).inputs.append(ref)
        return ref

    def _export(self, region: Region, ref: Ref) -> Ref:
        if (region, ref) not in self.exported and region.owner:
            self.exported[region, ref] = region.owner, len(region.owner.dtypes)
            region.owner.dtypes.append(ref[0].dtypes[ref[1]])
            region.owner.exports.append(ref)
            region.body.outputs.append(ref)
        return self.exported[region, ref]

    def _awaited(self, op: Op, path: list[Region]) -> Op:
        """Route a control edge likewise, and return the op to wait for."""
        left, entered = _apart(self._path(op), path)
        for region in reversed(left):
            region.body.targets.append(op)
            op = _outermost([region], op)
        if entered:
            _outermost(entered, op).after.append(op)
        return op


def _apart(first: list[Region], second: list[Region]) -> tuple[list[Region], list[Region]]:
    shared = sum(one is other for one, other in zip(first, second, strict=False))
    return first[shared:], second[shared:]


def _outermost(path: list[Region], op: Op) -> Op:
    return (path[0].owner if path else None) or op


def _is_pivot(op: Op) -> bool:
    """Whether it is the condition switched by itself, which each side gets, used or not."""
    producer = op.inputs[0][0] if op.type == "Identity" and op.inputs else op
    return producer is not op and producer.type in SWITCHES and len(set(producer.inputs)) == 1


def _name_prefix(op: Op) -> str:
    return op.name.rpartition("/")[0]
