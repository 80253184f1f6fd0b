"""Find out what a PyTorch model takes and gives, by running it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from torch import Tensor

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import DeclaredShape
from tensortune.optimize.pytorch import dynamic_axes
from tensortune.optimize.pytorch.axis_probes import Probe, Tie, resized, result_of
from tensortune.optimize.pytorch.embedding_ranges import table_lengths
from tensortune.optimize.pytorch.example_inputs import Defaults, defaults_for
from tensortune.optimize.pytorch.first_sample import KnownInputs, first_sample
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Input, leaves, named_outputs, type_name
from tensortune.optimize.types import BATCH, Arrays, Artifact, TensorSpec, ValueDomain

MAX_ROWS = 8
"""Of an example, where the batch is free."""


def describe(path: Path, given: InputOptions, sample: Arrays, file: Artifact | None) -> Artifact:
    """Return the model with its inputs, outputs, free axes and examples.

    `sample` is the content of the first `--inputs` file, and `file` what a reader made of it.
    """
    given = replace(given, sample=sample)
    defaults = defaults_for(path, given, file)
    known = _known(defaults, given)
    probe = Probe(defaults.source, first_sample(defaults.source, known, path.parent))
    found = (
        dynamic_axes.find_ties(probe, given)
        if defaults.ties is None
        else dynamic_axes.with_batch(probe, defaults.ties, given)
    )
    ties, asked = dynamic_axes.apply_specified(probe, found, given)
    if any(size != probe.size(axis) for axis, size in asked.items()):
        arrays = resized(probe.arrays, asked)
        dtypes = {name: array.dtype.name for name, array in arrays.items()}
        arrays = first_sample(defaults.source, KnownInputs(given, arrays, {}, dtypes), path.parent)
        probe = Probe(defaults.source, arrays)
    example = _with_rows(probe, ties.get(BATCH, ()), MAX_ROWS).arrays
    probe = _with_rows(probe, ties.get(BATCH, ()), 2)
    sizes = {name: dynamic_axes.running_sizes(probe, name, tie) for name, tie in ties.items()}
    ties = {name: tie for name, tie in ties.items() if len(sizes[name]) > 1}
    shapes = dynamic_axes.input_shapes(example, ties)
    results = _results(probe, ties, sizes)
    examples = [example, *(each for each in defaults.examples[1:] if _fits(each, shapes))]
    artifact = replace(
        file or Artifact(path, "eager", {}, tuple(results), {}, tuple(results)),
        inputs={
            name: TensorSpec(
                "bfloat16" if name in defaults.source.bfloat16 else array.dtype.name, shapes[name]
            )
            for name, array in example.items()
        },
        tensors={name: file.tensors.get(name, name) if file else name for name in example},
        hints={**_hints(probe, examples), **defaults.hints},
        examples=examples,
        has_real_examples=defaults.has_real_examples,
        axes={name: sizes[name] for name in ties if name != BATCH},
        remarks=(*defaults.remarks, *_remarks(probe, known, shapes)),
    )
    results = {
        name: results.get(plain_name(name), TensorSpec(None, None)) for name in artifact.outputs
    }
    return replace(artifact, results=results, settings=defaults.settings)


def _known(defaults: Defaults, given: InputOptions) -> KnownInputs:
    """Merge what is known of the inputs: the user's sample, then the example, then `--input`."""
    example = defaults.examples[0] if defaults.examples else {}
    arrays = {**example, **given.sample}
    if given.sample and (missing := [n for n in defaults.source.inputs if n not in given.sample]):
        raise UsageError(f"--inputs: the file lacks the inputs {listed(missing, 8)}.")
    declared = {name: defaults.shapes.get(name) for name in defaults.source.inputs}
    ranks = {name: (None,) * len(shape or ()) for name, shape in defaults.shapes.items()}
    ranks |= {name: (None,) * array.ndim for name, array in example.items()}
    for name, array in given.sample.items():
        if array.ndim == 1 and name in example and example[name].shape[1:] == (1,):
            arrays[name] = array[:, None]  # People save a column as a vector.
    replace(given, sample={name: arrays[name] for name in given.sample}).bind(
        dict.fromkeys(declared) | ranks
    )
    declared |= {
        n: each.shape for n, each in given.specifications.items() if n not in defaults.shapes
    }
    shapes = {name: shape for name, shape in declared.items() if name not in arrays}
    dtypes = {name: array.dtype.name for name, array in example.items()}
    return KnownInputs(given, arrays, shapes, {**dtypes, **defaults.dtypes})


def _with_rows(probe: Probe, batch: Tie, most: int) -> Probe:
    """Return a probe with at most this many rows, if the module takes so few."""
    if batch and probe.size(batch[0]) > most:
        arrays = dict(probe.arrays)
        for name, position in batch:
            arrays[name] = arrays[name].take(range(most), position)
        if (smaller := Probe(probe.source, arrays)).outputs({}):
            return smaller
    return probe


def _fits(arrays: Arrays, shapes: Mapping[str, DeclaredShape]) -> bool:
    return arrays.keys() == shapes.keys() and all(
        isinstance(word, str) or word == size
        for name, shape in shapes.items()
        for word, size in zip(shape or (), arrays[name].shape, strict=True)
    )


def _results(
    probe: Probe, ties: dynamic_axes.Ties, sizes: Mapping[str, Sequence[int]]
) -> dict[str, TensorSpec]:
    if not probe.outputs({}):
        raise UsageError("The model runs once, but fails when it gets the same inputs again.")
    tensors = named_outputs(result_of(probe.source, probe.arrays))
    shapes = dynamic_axes.output_shapes(probe, ties, sizes)
    return {name: TensorSpec(type_name(tensors[name]), shape) for name, shape in shapes}


def _hints(probe: Probe, examples: Sequence[Arrays]) -> dict[str, ValueDomain]:
    """Return the valid range of each integer input.

    Of integers that index no table, only the examples' values are known to be valid.
    """
    names = [name for name, a in probe.arrays.items() if a.dtype.kind in "iu" and a.size]
    lengths = table_lengths(probe.source, probe.arrays) if names else {}
    hints = {}
    for name in names:
        low = min(int(each[name].min()) for each in examples)
        high = max(int(each[name].max()) for each in examples)
        if name in lengths:
            low, high = 0, lengths[name] - 1
        elif "mask" in name.lower() and {low, high} <= {0, 1}:
            low, high = 0, 1
        hints[name] = ValueDomain((low, high))
    return hints


def _remarks(
    probe: Probe, known: KnownInputs, shapes: Mapping[str, DeclaredShape]
) -> Iterator[str]:
    arguments = leaves("", probe.source.arguments)
    if constants := [f"{n}={leaf!r:.40}" for n, leaf in arguments if not isinstance(leaf, Input)]:
        yield f"Arguments that are not tensors are kept as constants: {listed(constants, 8)}."
    results = leaves("output", result_of(probe.source, probe.arrays))
    if lost := [plain_name(n) for n, leaf in results if not isinstance(leaf, Tensor | None)]:
        yield f"Results that are not tensors are dropped by any conversion: {listed(lost, 8)}."
    if guessed := [name for name in known.shapes if name not in known.dtypes]:
        types = listed([f"{name} as {probe.arrays[name].dtype}" for name in guessed], 8)
        yield f"No sample gives the inputs' types, so they are taken: {types}. --inputs sets them."
    for (name, position), word in dynamic_axes.specified_axes(known.given).items():
        if isinstance(word, str) and isinstance(size := (shapes[name] or ())[position], int):
            yield f"Axis {word} of {name} stays at {size}, as the model or --input allows no other."
