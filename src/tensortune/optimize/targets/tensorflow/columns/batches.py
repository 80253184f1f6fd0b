"""Which sources have the same number of rows, so that they can be processed together."""

from collections.abc import Collection, Hashable, Iterable

import networkx as nx

from tensortune.optimize.targets.tensorflow.columns.steps import (
    Source,
    Step,
    sources_of,
    tensors_of,
    width_of,
)


class Batches:
    """A model may take several, such as one of users and one of items."""

    def __init__(
        self, meeting: Iterable[list[Source]], one_row: Collection[str], equal_rows: Collection[str]
    ) -> None:
        """Each of `meeting` holds sources that the model puts side by side."""
        links = nx.Graph()
        for sources in meeting:
            nx.add_path(links, [tensors_of(source)[0] for source in sources])
        self._numbers = {
            tensor: 0 if tensor in one_row or tensor in equal_rows else number
            for number, tensors in enumerate(nx.connected_components(links), 1)
            for tensor in tensors
        }
        self._repeated = set(equal_rows) - set(one_row)

    def repeats(self, source: Source) -> bool:
        """Whether all rows but the first can be dropped."""
        return tensors_of(source)[0] in self._repeated

    def of(self, *steps: Step) -> int:
        """Return the batch's number, or 0 for a single row."""
        return max(self._numbers[tensors_of(source)[0]] for source in sources_of(steps))

    def stack(self, step: Step) -> Hashable:
        """Equal for the steps whose slots fit in one tensor."""
        return self.of(step) if width_of(step) else step
