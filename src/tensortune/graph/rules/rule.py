"""The interface of a rule of `graph`, and helpers for its messages."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tensortune.core.quantities import counted, listed, percent, scaled
from tensortune.core.results.check import Level
from tensortune.core.rules import DescribedRule
from tensortune.graph.analyses.costs import Costs
from tensortune.graph.analyses.structure import Structure
from tensortune.graph.ir import Model, Node


@dataclass(frozen=True)
class Subject:
    """The analysed model that a rule examines."""

    structure: Structure
    costs: Costs
    per_request: Sequence[str] = ()
    """The names of the inputs and features that are equal for all items of a request."""
    resized: Callable[[], Model] | None = None
    """Reads the model again, at a batch size that no other axis is likely to have."""

    def cost(self, nodes: Sequence[Node]) -> str:
        """Say what the nodes cost, as in "3% of the estimated time, 12 k operations"."""
        share = f"{percent(self.costs.share(nodes))} of the {self.costs.basis} time"
        known = " that is known" if self.costs.is_partial else ""
        operations = sum(self.costs.arithmetic[node] or 0 for node in nodes)
        noun = "operations" if operations > 1 else "operation"
        return f"{share}{known}, {scaled(operations)} {noun}" if operations else share + known

    def waste(self, what: str, nodes: list[Node], is_removed: bool, remedy: str) -> "Found":
        """Report work that could simply go. It is a warning if it is large, and really runs."""
        runtime, them = self.structure.model.runtime.name, "them" if nodes[1:] else "it"
        outcome = f"already {remedy} {them}" if is_removed else f"runs {them} each time"
        level = Level.WARNING if not is_removed and self.costs.is_large(nodes) else Level.NOTE
        return Found(level, f"{what}: {self.cost(nodes)}. {runtime} {outcome}.", nodes, is_removed)


@dataclass(frozen=True)
class Found:
    """One finding. `is_removed` tells that the runtime already optimises it away."""

    level: Level
    message: str
    nodes: Sequence[Node]
    is_removed: bool = False
    share: float | None = None
    """Of the time, if it is not that of its nodes."""


@dataclass(frozen=True)
class Rule(DescribedRule):
    """A rule's code, name and page, with the function that finds its cases."""

    find: Callable[[Subject], Iterator[Found]]
    needs_order: bool = True
    """If so, it does not run on a graph with a cycle."""


def tally(names: Iterable[str]) -> str:
    """Name the commonest, as in "3 `Add`, `Mul`"."""
    counts = Counter(names).most_common()
    is_mixed = len(counts) > 1
    return listed([f"{n:,} `{name}`" if is_mixed and n > 1 else f"`{name}`" for name, n in counts])


def describe(nodes: Sequence[Node]) -> str:
    return f"{counted(len(nodes), 'node')} ({tally(node.op for node in nodes)})"
