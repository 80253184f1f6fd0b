"""Count backward passes, which mark the steps of a training loop that no other probe sees."""

from __future__ import annotations

from typing import Any

from .hooks import RAISED, Hook, Probe, first_module, thread
from .places import caller, user_place
from .writer import clock, recorder


def _on_backward(probe: Probe, args: Any, kwargs: Any) -> Hook:
    place, start = user_place(caller()), clock()
    if place and thread.trace is None and (yield) is not RAISED:
        recorder.site(probe.kind, probe.name, place)["calls"].add(start, clock())


def attach(probe: Probe) -> None:

    if probe.package == "torch":
        probe.wrap(first_module("torch.autograd"), "_engine_run_backward", _on_backward)
    else:
        tape = first_module("tensorflow.python.eager.backprop").GradientTape
        probe.wrap(tape, "gradient", _on_backward)
