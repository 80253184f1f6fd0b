"""Nodes of an exported graph lead to no output.

They are often what is left of a second head, of a loss or of a summary. Export only what is served.

A node that asserts, prints, writes state or has an unknown operator is alive, with all that it
needs. So are the nodes that save and restore a TensorFlow 1 model. Unused inputs, views and small
constants cost nothing, and give no finding by themselves.

## Levels

- **Warning:** the runtime runs them, and they take a tenth of the time or more.
- **Note:** otherwise.
"""

from collections.abc import Iterator

from tensortune.core.quantities import scaled
from tensortune.graph.analyses.structure import is_compute
from tensortune.graph.ir import Role
from tensortune.graph.rules.rule import Found, Rule, Subject, describe


def find(subject: Subject) -> Iterator[Found]:
    structure = subject.structure
    dead = [
        node
        for node in structure.order
        if node not in structure.live
        and (node.role is not Role.SOURCE or all(tensor.is_stored for tensor in node.outputs))
    ]
    touched = {t for node in dead for t in (*node.inputs, *node.outputs) if t.is_parameter}
    weights = touched - structure.results
    unused = sum(t.bytes or 0 for t in weights if structure.live.isdisjoint(structure.readers[t]))
    if unused or any(map(is_compute, dead)):
        what = f"No output needs {describe(dead)}"
        if unused:
            what += f", with {scaled(unused, 'B')} of weights"
        is_removed = structure.model.runtime.skips_dead_nodes or not any(map(is_compute, dead))
        yield subject.waste(what, dead, is_removed, "skips")


RULE = Rule("TT602", "dead-nodes", __doc__, find, needs_order=False)
