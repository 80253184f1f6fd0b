"""Find what a model carries from one call to the next, which a conversion would freeze.

What a call stores is harmless if it is a function of shapes and constants that changes no answer,
as a table of rotary embeddings is, or if each call overwrites it unread.
"""

import dis
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in
from tensortune.graph.inputs import Array
from tensortune.optimize.pytorch.axis_probes import result_of
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.source import Source, is_close, named_outputs
from tensortune.optimize.pytorch.torchscript_file import Method, scripted_source
from tensortune.optimize.targets.pytorch.entry_points import attributes_of
from tensortune.optimize.targets.pytorch.inventory import root_of
from tensortune.optimize.targets.pytorch.snapshots import GONE, Changes, Snapshot, is_same
from tensortune.optimize.types import Arrays, Artifact, BuildContext

ROUNDING = 1e-5
"""Of an output's largest magnitude. A longer table may be computed with other roundings."""


def search(context: BuildContext, original: Artifact) -> str | None:
    """Open the original in a process where it has not run, and return a clause on its state."""
    is_script = original.format == "torchscript"  # `open_source` would run it.
    source = scripted_source(original, original.inputs) if is_script else open_source(original)
    return state_of(source, context.examples)


def state_of(source: Source, examples: Sequence[Arrays]) -> str | None:
    """Return a clause on the first state that is found. The model must not have run yet.

    For example:

        self.calls += 1
        return self.layer(x) * self.calls
    """
    search = _Search(source, examples)
    try:
        return next(_in_script_objects(source), None) or next(search.findings(), None)
    finally:
        search.start.restore()


class _Search:
    """Runs the examples in several orders, each time from a snapshot of the fresh model."""

    def __init__(self, source: Source, examples: Sequence[Arrays]) -> None:
        self._source, self._examples = source, examples
        is_exported = isinstance(source.module, Exported)
        self.start = Snapshot(source.module.graph_module if is_exported else root_of(source))

    def findings(self) -> Iterator[str]:
        changed = self._after(self._examples[0]) | self._after(*self._examples)
        if not changed:
            return
        answers = []
        for example in self._examples:
            self.start.restore()
            answers.append(self._run(example))
            if once := self.start.changes():
                self._run(example)
                for path in _differing(once, self.start.changes()):
                    yield f"`{path}` changes from call to call"
                yield from self._kept_values(example, once)
        self.start.restore()
        pairs = list(zip(self._examples, answers, strict=True))
        for example, answer in pairs + pairs:
            if not self._gives(example, answer):
                yield f"its answers depend on earlier calls, which change `{next(iter(changed))}`"

    def _kept_values(self, example: Arrays, once: Changes) -> Iterator[str]:
        """Yield what keeps values of earlier inputs, as another input of the same shapes shows."""
        for other in self._alike(example):
            with suppress(Exception):  # The model need not take a made-up one.
                theirs, both = self._after(other), self._after(example, other)
                paths = list(_differing(once, theirs))
                kept = {*_differing(both, theirs), *_differing(self._after(other, example), once)}
                for path in (each for each in paths if each in kept or self._is_read_first(each)):
                    yield f"`{path}` keeps something of earlier inputs"
                return

    def _alike(self, example: Arrays) -> Iterator[Arrays]:
        yield {name: _changed(array) for name, array in example.items()}
        for other in self._examples:
            if other is not example and all(other[n].shape == a.shape for n, a in example.items()):
                yield other

    def _is_read_first(self, path: str) -> bool:
        """Whether a function reads this name before it writes it.

        It may then use the last call's value on a path that no sample takes.
        """
        name = path.partition("[")[0].rpartition(".")[2]
        for code in self.start.codes:
            steps = [each.opname for each in dis.get_instructions(code) if each.argval == name]
            for kind in ("ATTR", "GLOBAL", "DEREF"):
                if f"STORE_{kind}" in steps and steps[0] == f"LOAD_{kind}":
                    return True
        return False

    def _run(self, example: Arrays) -> dict[str, Any]:
        outputs = named_outputs(result_of(self._source, example))
        return {name: tensor.clone() for name, tensor in outputs.items()}

    def _after(self, *examples: Arrays) -> Changes:
        self.start.restore()
        for example in examples:
            self._run(example)
        return self.start.changes()

    def _gives(self, example: Arrays, answer: dict[str, Any]) -> bool:
        try:
            outputs = self._run(example)
        except Exception:
            return False
        return outputs.keys() == answer.keys() and all(
            is_close(outputs[name], tensor, ROUNDING) for name, tensor in answer.items()
        )


def _changed(array: Array) -> Array:
    if array.dtype.kind == "b":
        return np.flip(array).copy()
    return np.asarray(array / 2 + 0.25 if array.dtype.kind == "f" else array // 2, array.dtype)


def _differing(one: Changes, other: Changes) -> Iterator[str]:
    return (path for path in one | other if not is_same(one.get(path, GONE), other.get(path, GONE)))


def _in_script_objects(source: Source) -> Iterator[str]:
    """Yield the writes to objects of TorchScript classes, into which no snapshot sees."""
    root = root_of(source)
    for module in (each for each in root.modules() if isinstance(each, torch.jit.ScriptModule)):
        is_called = module is root and isinstance(source.module, Method)
        method = source.module.method if is_called else "forward"
        types = module._concrete_type.get_attributes()
        hidden = {str(types[name][0]) for name in types.keys() - attributes_of(module).keys()}
        if module._c._has_method(method) and any("__torch__" in each for each in hidden):
            graph = module._c._get_method(method).inlined_graph
            for node in (each for each in nodes_in(graph) if each.kind() == "prim::SetAttr"):
                if any(str(node.inputsAt(0).type()) in each for each in hidden):
                    yield f"it writes the attribute `{node.s('name')}`"
