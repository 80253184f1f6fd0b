"""The steps and sources that feed a dataset, and what they show about its elements."""

from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.pipeline import DATASETS, steps
from tensortune.checker.frameworks.tensorflow.fix_safety import SCALAR_SOURCES
from tensortune.checker.frameworks.tensorflow.versions import may_name_tensorflow
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    Allocation,
    Holds,
    allocations,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.query.limits import MAX_PIPELINE_PATHS, MAX_PIPELINE_STEPS
from tensortune.checker.semantic.query.memo import memoized

STEPS_AND_ZIP = tf_api.DATASET_STEPS | {"zip"}


class Upstream(NamedTuple):
    """All the steps and sources before a dataset."""

    steps: list[Value]
    sources: list[Allocation]
    is_complete: bool
    """Whether every path leads back to a known source."""

    @property
    def keeps_elements(self) -> bool:
        """Whether the elements are the sources' own."""
        return self.is_complete and all(step.method in tf_api.KEEP_ELEMENTS for step in self.steps)

    def starts_from(self, *makers: str) -> bool:
        """Whether the name of each source ends in one of these."""
        return self.is_complete and all((s.maker or "").endswith(makers) for s in self.sources)

    @property
    def sliced(self) -> list[Value]:
        """What `from_tensor_slices` is given."""
        sites = [s.site for s in self.sources if s.site and (s.maker or "").endswith(tf_api.SLICES)]
        return [site.arguments.get(0, "tensors") or site for site in sites]


@memoized
def upstream(dataset: Value) -> Upstream:
    """Follow a dataset back through its steps to its sources."""
    steps: list[Value] = []
    starts: list[Allocation] = []
    pending, is_complete = [dataset], True
    for current in MAX_PIPELINE_STEPS.checked(pending):
        is_complete &= bool(non_none(current))
        for pointee in non_none(current):
            if type(pointee) is not Allocation or pointee.kind not in DATASETS or not pointee.site:
                is_complete = False
                continue
            site, inputs = pointee.site, []
            if site.method == pointee.maker and pointee.maker in tf_api.DATASET_STEPS:
                steps.append(site)
                others = site.argument_values if site.method == "concatenate" else []
                inputs = [site.receiver, *others]
            elif (pointee.maker or "").endswith(".zip") and site.tag == Tag.CALL:
                steps.append(site)
                inputs = [leaf for given in site.arguments.positional for leaf in _leaves(given)]
            elif (pointee.maker or "").endswith("_from_datasets") or not pointee.maker:
                is_complete = False
            else:
                starts.append(pointee)
            pending += [each for each in inputs if each not in pending]
    return Upstream(steps, starts, is_complete)


def _leaves(value: Value) -> list[Value]:
    """Return the datasets in the nested tuples and dicts that `Dataset.zip` is given."""
    if value.tag != Tag.CONTAINER or value.container_type == "list":
        return [value]
    parts = value.operands[1::2] if value.container_type == "dict" else value.operands
    return [leaf for part in parts for leaf in _leaves(part)]


def count_components(dataset: Value) -> int | None:
    """Return how many arguments a mapped function gets, if the source shows it."""
    fed = upstream(dataset)
    if not fed.keeps_elements or not fed.starts_from(tf_api.SLICES, *SCALAR_SOURCES):
        return None
    counts = {1} if len(fed.sliced) < len(fed.sources) else set()
    for given in fed.sliced:
        if given.tag == Tag.CONTAINER and given.container_type == "tuple":
            if any(part.is_op("star") for part in given.operands):
                return None
            counts.add(len(given.inputs))
        elif any(map(_is_bundled_pair, allocations(given, (Kind.ARRAY,)))):
            return None
        elif is_a(given, (Kind.ARRAY, Kind.TENSOR, Kind.LIST, Kind.DICT)) is Holds.MUST:
            counts.add(1)
        else:
            return None
    return counts.pop() if len(counts) == 1 else None


def _is_bundled_pair(array: Allocation) -> bool:
    """Whether it is a tuple from Keras's `load_data`, which the analysis takes for an array.

    It gives arrays only once it is unpacked twice:

        train, test = mnist.load_data()  # Two tuples.
        images, labels = train  # Two arrays.
    """
    site, picks = array.site, (Tag.UNPACK, Tag.ITEM)
    is_array = site and site.tag in picks and site.base.tag in picks
    return (array.maker or "").endswith(".load_data") and not is_array


def likely_steps(body: Body, name: str) -> list[Value]:
    """Return the calls of a method on datasets and, in TensorFlow code, on unknown receivers."""
    found = steps(body, name)
    if may_name_tensorflow(body.file):
        calls = [call for call in calls_named(body, name) if call.method]
        found += [call for call in calls if call.receiver.points_to == ANYTHING]
    return list(dict.fromkeys(found))


def step_chains(step: Value) -> list[list[Value]]:
    """Return each chain of steps that leads to one, nearest first.

    Where a receiver's type is unknown, a call that is named like a step is taken for one.
    """
    found: list[list[Value]] = []
    pending = [[step]]
    for chain in MAX_PIPELINE_PATHS.checked(pending):
        sites = dict.fromkeys(site for given in _inputs(chain[-1]) for site in _makers(given))
        earlier = [s for s in sites if s.method in STEPS_AND_ZIP and s not in chain]
        pending += [[*chain, site] for site in earlier]
        if not earlier:
            found.append(chain[1:])
    return found


def _inputs(step: Value) -> list[Value]:
    if step.method == "zip":
        return [leaf for given in step.arguments.positional for leaf in _leaves(given)]
    return [step.receiver]


@memoized
def _makers(dataset: Value) -> list[Value]:
    sites = [pointee.site for pointee in allocations(dataset, DATASETS) if pointee.site]
    return sites if is_a(dataset, DATASETS) is Holds.MUST else [*sites, *definitions(dataset)]
