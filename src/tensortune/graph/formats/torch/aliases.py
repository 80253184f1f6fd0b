"""Alias analysis: which tensors may share memory, and which changes in place are observable."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator

from tensortune.graph.formats.torch.calls import Body, Call
from tensortune.graph.formats.torch.operators import (
    RESHAPES_IN_PLACE,
    Sharing,
    behaviour,
    is_in_place,
    pure_name,
)
from tensortune.graph.ir import Origin, Role, Tensor


class Memory:
    """Groups the places that may be the same memory, by union-find.

    A container has two places: its own, and one for all its items. A number has none.
    """

    def __init__(self, top: Body, containers: Collection[Tensor], numbers: Collection[Tensor]):
        self._containers, self._numbers = containers, numbers
        self._leaders: dict[Hashable, Hashable] = {}
        self._packed: dict[Tensor, tuple[Tensor, ...]] = {}
        bodies = list(top.bodies())
        calls = [call for body in bodies for call in body.calls]
        self.behaviours = {
            call: behaviour(call, any(each in containers for each in call.inputs[:1]))
            for call in calls
        }
        self._shapes_change = any(
            is_in_place(call.op) and pure_name(call.op) in RESHAPES_IN_PLACE for call in calls
        )
        self._users: dict[Tensor, set[Call | Body]] = defaultdict(set)
        for call in calls:
            for tensor in self._read(call):
                self._users[tensor].add(call)
        for body in bodies:
            for tensor in body.outputs:
                self._users[tensor].add(body)
        self.unnoticed = {call for body in bodies for call in self._unnoticed(body)}
        """The calls that change a fresh tensor which nothing else reads."""
        for call in calls:
            self._share(call)

    def reads(self, call: Call) -> set[Hashable]:
        tensors = [each for t in self._read(call) for each in (t, *self._packed.get(t, ()))]
        return {self._leader(place) for tensor in tensors for place in self._places(tensor)}

    def writes(self, call: Call) -> set[Hashable]:
        changed = () if call in self.unnoticed else self.behaviours[call].changes
        return set(map(self._leader, changed))

    def gives(self, call: Call) -> set[Hashable]:
        return set(map(self._leader, call.outputs))

    def _read(self, call: Call) -> tuple[Tensor, ...]:
        if self.behaviours[call].role is Role.SHAPE and not self._shapes_change:
            return tuple(each for each in call.inputs if each in self._containers)
        return call.inputs

    def _unnoticed(self, body: Body) -> Iterator[Call]:
        fresh: set[Tensor] = set()
        for call in body.calls:
            does = self.behaviours[call]
            first = call.inputs[0] if call.inputs else None
            is_own = first in fresh and self._users[first] <= {call}
            if does.sharing is Sharing.NONE:
                fresh.update(each for each in call.outputs if each.origin is Origin.COMPUTED)
            elif does.sharing is Sharing.FIRST and is_own and len(call.outputs) == 1:
                if does.changes == (first,):
                    yield call
                if does.changes in ((), (first,)):
                    fresh.update(call.outputs)

    def _share(self, call: Call) -> None:
        does = self.behaviours[call]
        if call.op.endswith("Construct") and all(map(self._is_only_read, call.outputs)):
            # What is packed only for `cat`, say, stays apart.
            self._packed.update(dict.fromkeys(call.outputs, call.inputs))
        elif does.sharing is Sharing.FIRST:
            self._alias(*(does.changes or call.inputs[:1]), *call.outputs)
        elif does.sharing is Sharing.ITEMS:
            tensors = [t for t in (*call.inputs, *call.outputs) if t not in self._numbers]
            self._join(*(self._places(tensor)[-1] for tensor in tensors))
            if call.op == "prim::SetAttr" or sum(t in self._containers for t in tensors) > 1:
                self._alias(*tensors)  # One container may be an item of another.
        elif call.op == "prim::If":
            for same in zip(call.outputs, *(body.outputs for body in call.bodies), strict=True):
                self._alias(*same)
        elif call.op == "prim::Loop":
            carried = call.inputs[2:], call.bodies[0].inputs[1:], call.bodies[0].outputs[1:]
            for same in zip(call.outputs, *carried, strict=True):
                self._alias(*same)
        elif does.sharing is Sharing.ANY:
            inner = [each for body in call.bodies for each in (*body.inputs, *body.outputs)]
            self._alias(*call.inputs, *inner, *call.outputs)

    def _is_only_read(self, tensor: Tensor) -> bool:
        return all(
            isinstance(user, Call) and self.behaviours[user].sharing is Sharing.NONE
            for user in self._users[tensor]
        )

    def _places(self, tensor: Tensor) -> tuple[Hashable, ...]:
        return (tensor, (tensor, "items")) if tensor in self._containers else (tensor,)

    def _alias(self, *tensors: Tensor) -> None:
        kept = [tensor for tensor in tensors if tensor not in self._numbers]
        self._join(*(self._places(tensor)[-1] for tensor in kept))
        self._join(*(tensor for tensor in kept if tensor in self._containers))

    def _join(self, *places: Hashable) -> None:
        for place in places[1:]:
            self._leaders[self._leader(place)] = self._leader(places[0])

    def _leader(self, place: Hashable) -> Hashable:
        while (above := self._leaders.get(place, place)) != place:
            self._leaders[place] = self._leaders.get(above, above)
            place = self._leaders[place]
        return place
