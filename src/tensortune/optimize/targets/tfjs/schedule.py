"""Write down a segment's draws in order, each with the texture that it fills."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import count

from tensortune.optimize.targets.tfjs.fusion import draws_of
from tensortune.optimize.targets.tfjs.model_json import Json
from tensortune.optimize.targets.tfjs.network import Shape
from tensortune.optimize.targets.tfjs.operations import Stored
from tensortune.optimize.targets.tfjs.segments import Segment
from tensortune.optimize.targets.tfjs.shaders import (
    BREAK,
    exporter,
    importer,
    shader_of,
    textures_of,
)
from tensortune.optimize.targets.tfjs.weight_encoding import Encoder


class Scheduler:
    """Writes the plans of segments for `loader.js`, and collects their shaders."""

    def __init__(
        self, shapes: Mapping[str, Shape], encoder: Encoder, fuses: bool, reuses: bool
    ) -> None:
        self._shapes, self._encoder, self._fuses, self._reuses = shapes, encoder, fuses, reuses
        self.parts: dict[str, int] = {}
        """Of the shaders, which share most of their text."""
        self.programs: dict[tuple[int, ...], int] = {}

    def _number(self, shader: str) -> int:
        parts = (self.parts.setdefault(part, len(self.parts)) for part in shader.split(BREAK))
        return self.programs.setdefault(tuple(parts), len(self.programs))

    def schedule(self, segment: Segment) -> Json:
        """Return a segment's plan.

        The first steps take the inputs in. A step names a tensor by the step that made it.
        """
        draws, results = draws_of(segment, self._fuses)
        channels = {name: self._shapes[name][-1] for name in segment.inputs}
        channels |= {draw.last.output: draw.last.shape[-1] for draw in draws}
        places = {name: place for place, name in enumerate(channels)}
        steps: list[Json] = [
            {"program": self._number(importer()), "inputs": [], "rank": len(self._shapes[name])}
            for name in segment.inputs
        ]
        for draw in draws:
            shader, numbers = shader_of(draw, channels)
            inputs = [
                self._encoder.for_tuned(each) if isinstance(each, Stored) else places[each]
                for each in textures_of(draw)
            ]
            step = {"program": self._number(shader), "inputs": inputs, "numbers": numbers}
            step["own"] = len(inputs) - len(draw.operands)
            if draw.kernel:
                step |= {"kernel": draw.kernel.kernel, "window": asdict(draw.kernel.window)}
            steps.append(step)
        outputs = [
            {
                "value": places[result],
                "rank": len(self._shapes[name]),
                "program": self._number(exporter()),
            }
            for name, result in zip(segment.outputs, results, strict=True)
        ]
        slots = self._slots(steps, {places[result] for result in results})
        for step, slot, width in zip(steps, slots, channels.values(), strict=True):
            step |= {"slot": slot, "channels": width}
        return {"steps": steps, "outputs": outputs, "slots": max(slots) + 1}

    def _slots(self, steps: list[Json], kept: set[int]) -> list[int]:
        """Assign each step a texture, which is free again after the last step that reads it."""
        last = {each: at for at, step in enumerate(steps) for each in step["inputs"]}
        slots: list[int] = []
        free: list[int] = []
        unused = count()
        for at, step in enumerate(steps):
            slots.append(free.pop() if free else next(unused))
            done = {n for n in step["inputs"] if isinstance(n, int) and last[n] == at} - kept
            free += [slots[each] for each in sorted(done) if self._reuses]
        return slots
