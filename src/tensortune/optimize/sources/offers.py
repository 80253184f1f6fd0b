"""Gather what a model brings along by way of inputs, before it has been run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensortune.graph.inputs import Given
from tensortune.graph.view import DeclaredShape
from tensortune.optimize.models import Arrays, Artifact, Hint
from tensortune.optimize.sources.arguments import tensors_in
from tensortune.optimize.sources.axes import Ties
from tensortune.optimize.sources.opening import function_examples, source_for
from tensortune.optimize.sources.source import Source, as_array, type_name


@dataclass(frozen=True)
class Offer:
    source: Source
    examples: Sequence[Arrays] = ()
    has_real_examples: bool = False
    shapes: Mapping[str, DeclaredShape] = field(default_factory=dict)
    dtypes: Mapping[str, str] = field(default_factory=dict)
    ties: Ties | None = None
    """The axes that may be free. None leaves it to trials."""
    hints: Mapping[str, Hint] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    finish: Callable[[Artifact], Artifact] = lambda artifact: artifact


def offer_for(path: Path, given: Given, file: Artifact | None) -> Offer:
    tensors = tensors_in(function_examples(path))
    source = source_for(path, [*given.specifications, *given.sample])
    halves = tuple(name for name, each in tensors.items() if type_name(each) == "bfloat16")
    example = {name: as_array(tensor) for name, tensor in tensors.items()}
    return Offer(replace(source, bfloat16=halves), [example])
