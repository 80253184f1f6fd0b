"""Get a model's clues: from its file's graph, or for PyTorch from one run."""

from collections.abc import Mapping
from contextlib import suppress

from tensortune.core.process.worker import ChildError
from tensortune.graph.analyses.edges import Edges
from tensortune.graph.formats.detect import read
from tensortune.graph.inputs import Array, InputOptions
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.inputs.clues.dataflow import clues_in
from tensortune.optimize.inputs.clues.types import Clues, Use
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import Artifact, Call, Inapplicable


def clues_of(model: Artifact, builder: Builder, variables: Mapping[str, Array]) -> Clues:
    """Return a model's clues.

    A model that cannot be watched gives none, so each of its outputs must be seen to vary.
    """
    if FORMATS[model.format].is_probed:
        try:
            clues: Clues = builder.call(
                Call(f"{__package__}.inputs.clues.torch_run", "clues_of_run", (model,))
            )
        except ChildError:
            return Clues()
        return clues
    file = read(model.path, InputOptions(signature=model.signature))
    inputs = {port.name: port.tensor for port in file.inputs}
    inputs |= {name: parts[0] for name, parts in file.features.items() if len(parts) == 1}
    outputs = {port.name: port.tensor for port in file.outputs}
    clues = clues_in(Edges(file.graph).order, inputs, outputs, variables)
    texts = [clues.inputs[name] for name, tensor in inputs.items() if tensor.dtype == "string"]
    looked_up = [each for each in texts if Use.VOCABULARY in each.uses]
    for plan in plans_for(model.format):
        if looked_up and plan.vocabulary:
            with suppress(ChildError, Inapplicable):
                words = builder.call(plan.vocabulary, model)
                for each in looked_up:
                    each.words += words
    return clues
