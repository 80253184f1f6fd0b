"""Follow an input through shifts and scales, to say what a constant means in its own units."""

from dataclasses import dataclass, field, replace

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Edge, Region

ONE, ZERO = np.ones(1), np.zeros(1)


@dataclass(frozen=True, eq=False)
class Affine:
    """A tensor that holds `scale * input + shift`, perhaps moved about or reduced."""

    input: str
    scale: Array = field(default_factory=lambda: ONE)
    shift: Array = field(default_factory=lambda: ZERO)
    """Both are flat: one value, or one for each feature or channel."""
    is_exact: bool = True
    columns: tuple[int, int, int] | None = None
    """Where it was joined with others: its start and its end, and the width of all."""

    def mapped(self, scale: Array, shift: Array) -> "Affine | None":
        """Return this tensor after a further scale and shift, or None if they do not broadcast."""
        scale, shift = self._own(scale), self._own(shift)
        if len({each.size for each in (scale, shift, self.scale, self.shift)} - {1}) > 1:
            return None
        shift = self.shift * scale + shift
        return replace(self, scale=self.scale * scale, shift=shift, is_exact=False)

    def region(self) -> Region | None:
        """Return the inputs that are mapped to 0 ± 1, or None if those are ordinary anyway."""
        centre, spread = -self.shift / self.scale, np.abs(1 / self.scale)
        is_known = np.isfinite(centre) & np.isfinite(spread)
        centre, spread = np.where(is_known, centre, 0), np.where(is_known, spread, 1)
        is_usual = (np.abs(centre) <= spread) & (spread >= 1 / 3) & (spread <= 3)
        return None if is_usual.all() else Region(centre, spread)

    def edge(self, threshold: Array) -> Edge | None:
        """Return the input values at which this tensor meets a threshold."""
        threshold = self._own(threshold)
        if len({each.size for each in (threshold, self.scale, self.shift)} - {1}) > 1:
            return None
        return Edge((threshold - self.shift) / self.scale, self.is_exact)

    def _own(self, values: Array) -> Array:
        if self.columns and values.size == self.columns[2]:
            return values[self.columns[0] : self.columns[1]]
        return values
