"""Which sources have the same number of rows, so that they can be processed together."""

from collections.abc import Hashable, Iterable

import networkx as nx

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import tensors_of
from tensortune.optimize.targets.tensorflow.feature_columns.emit.steps import (
    Source,
    Step,
    sources_of,
    width_of,
)


class Batches:
    """Numbers the batches of a model, which may take several, such as users and items."""

    def __init__(
        self, meeting: Iterable[list[Source]], one_row: set[str], equal_rows: set[str]
    ) -> None:
        """Each of `meeting` holds sources that the model puts side by side."""
        links = nx.Graph()
        for sources in meeting:
            nx.add_path(links, map(tensors_of, sources))
        self._repeated = {tensors for tensors in links if equal_rows.issuperset(tensors)}
        self._numbers = {
            tensors: 0 if one_row.issuperset(tensors) or tensors in self._repeated else number
            for number, linked in enumerate(nx.connected_components(links), 1)
            for tensors in linked
        }

    def repeats(self, source: Source) -> bool:
        """Whether all rows but the first can be dropped."""
        return tensors_of(source) in self._repeated

    def of(self, *steps: Step) -> int:
        """Return the batch's number, or 0 for a single row."""
        return max(self._numbers[tensors_of(source)] for source in sources_of(steps))

    def stack(self, step: Step) -> Hashable:
        """Return a key that is equal for the steps whose slots fit in one tensor."""
        return self.of(step), bool(width_of(step))
