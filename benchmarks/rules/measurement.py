"""The figures of one comparison, as they travel from a benchmark's process to the runner."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    name: str
    slow_seconds: float
    repaired_seconds: float
    equal_results: bool
    target_ratio: float | None
    counted: str | None
    slow_count: int | None
    repaired_count: int | None

    @property
    def ratio(self) -> float:
        return self.slow_seconds / self.repaired_seconds

    @property
    def failure(self) -> str | None:
        if not self.equal_results:
            return "results differ"
        if self.target_ratio is not None and self.ratio < self.target_ratio:
            return "target missed"
        return None
