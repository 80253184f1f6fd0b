"""Nodes of an exported graph wait for each other, so that none of them can run.

No exporter writes such a graph; a script that edits one can. The edge from a loop's end back to its
start is not a cycle. A graph with a cycle has no schedule, and so gets no estimate of memory and no
other findings but dead nodes.

## Levels

- **Warning:** always. The finding lists all nodes that lie on a cycle.
"""

from collections.abc import Iterator

from tensortune.core.quantities import counted, listed
from tensortune.core.results.check import Level
from tensortune.graph.rules.rule import Found, Rule, Subject


def find(subject: Subject) -> Iterator[Found]:
    structure = subject.structure
    cycles = [cycle for edges in structure.edges.values() for cycle in edges.cycles]
    if cycles:
        nodes = sorted(set().union(*cycles), key=structure.index.__getitem__)
        names = listed([f"`{node.name}`" for node in nodes])
        message = (
            f"The graph has {counted(len(cycles), 'cycle')} of data or control edges, through "
            f"{names}. {structure.model.runtime.name} cannot run them."
        )
        yield Found(Level.WARNING, message, nodes)


RULE = Rule("TT607", "cyclic-dependency", __doc__, find, needs_order=False)
