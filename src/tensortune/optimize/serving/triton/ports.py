"""The inputs and outputs that a configuration must name, as its backend will see them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.runtimes.client import Runner, runtime_of
from tensortune.optimize.serving.triton.onnx_copy import write_ranked
from tensortune.optimize.serving.triton.release import PYTORCH, WIDER_FOR_PYTORCH
from tensortune.optimize.types import Arrays, TensorSpec

Ports = dict[str, TensorSpec]
INDEXED = re.compile(r"(?:(?!__).)*__(\d*)")


def ports(runner: Runner, examples: Sequence[Arrays]) -> tuple[Ports, Ports]:
    """Return a model's inputs and outputs.

    A backend insists on what its runtime declares. Where that is nothing, runs show it.
    """
    artifact, declared = runner.artifact, runner.declared_shapes()
    feeds, results = list(map(runner.feeds, examples)), list(map(runner.run, examples))

    def spec(name: str, own: TensorSpec | None, seen: Sequence[Arrays]) -> TensorSpec:
        if own and own.shape is not None and name not in declared:
            return own
        sizes = zip(*(each[name].shape for each in seen), strict=False)
        shape = tuple(axis[0] if len(set(axis)) == 1 else None for axis in sizes)
        return TensorSpec(own.dtype if own else seen[0][name].dtype.name, declared.get(name, shape))

    inputs = {name: spec(name, own, feeds) for name, own in artifact.inputs.items()}
    if runtime_of(artifact).triton_backend == PYTORCH:
        outputs = {plain_name(name): spec(name, None, results) for name in artifact.outputs}
        return _in_binding_order(_wide(inputs)), _in_binding_order(_wide(outputs))
    return inputs, {name: spec(name, own, results) for name, own in artifact.results.items()}


def _wide(specs: Ports) -> Ports:
    return {
        name: replace(spec, dtype=WIDER_FOR_PYTORCH.get(spec.dtype or "", spec.dtype))
        for name, spec in specs.items()
    }


def _in_binding_order(specs: Ports) -> Ports:
    """Order the ports as the backend binds them.

    The PyTorch backend binds by order, unless all names are as `name__0`.
    """
    found = [match for name in specs if (match := INDEXED.fullmatch(name))]
    if len(found) < len(specs):
        return specs
    names = {int(match[1] or 0): match[0] for match in found}
    if names.keys() != set(range(len(specs))):
        told = f"Triton would take the number in {found[-1][0]} for its position"
        raise UsageError(f"--triton: {told}. Rename it, or add --target onnx.")
    return {names[at]: specs[names[at]] for at in sorted(names)}


@contextmanager
def with_ranks(runner: Runner, examples: Sequence[Arrays], folder: Path) -> Iterator[Runner]:
    """Give a runner whose model declares the rank of each input and output.

    The onnxruntime backend takes an unknown rank for a scalar's, so a copy declares it.
    """
    bare = [name for name, shape in runner.declared_shapes().items() if not shape]
    seen = [runner.feeds(each) | runner.run(each) for each in examples] if bare else []
    ranks = {name: {each[name].ndim for each in seen} for name in bare}
    for name in (name for name in ranks if len(ranks[name]) > 1):
        raise UsageError(f"--triton: the rank of {name} varies, and Triton needs a fixed one.")
    if unknown := {name: rank for name in ranks if (rank := max(ranks[name]))}:
        ranked = replace(runner.artifact, path=write_ranked(runner.artifact, unknown, folder))
        with Runner(ranked, 1, runner.timeout) as copy:
            yield copy
    else:
        yield runner
