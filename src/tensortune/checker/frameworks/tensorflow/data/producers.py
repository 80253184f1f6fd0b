"""The steps and sources that feed a dataset, and what they show about its elements."""

from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.map_cost import mapped_frame
from tensortune.checker.frameworks.tensorflow.data.pipeline import (
    DATASETS,
    KEEP_ELEMENTS,
    mapped_functions,
    sources,
    steps,
)
from tensortune.checker.frameworks.tensorflow.fix_safety import DENSE_SOURCES, RAGGED_WORDS
from tensortune.checker.frameworks.tensorflow.versions import may_name_tensorflow
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    Allocation,
    Holds,
    allocations,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Body, File, Group, Value
from tensortune.checker.semantic.query.limits import MAX_PIPELINE_PATHS, MAX_PIPELINE_STEPS
from tensortune.checker.semantic.query.memo import memoized

SLICES = ".from_tensor_slices"
IMAGE_FOLDER = ".image_dataset_from_directory"
STEPS_AND_ZIP = tf_api.DATASET_STEPS | {"zip"}


class Upstream(NamedTuple):
    steps: list[Value]
    sources: list[Allocation]
    is_complete: bool

    @property
    def keeps_elements(self) -> bool:
        """Whether the elements are the sources' own."""
        return self.is_complete and all(step.method in KEEP_ELEMENTS for step in self.steps)

    def starts_from(self, *makers: str) -> bool:
        return self.is_complete and all((s.maker or "").endswith(makers) for s in self.sources)

    @property
    def sliced(self) -> list[Value]:
        """What `from_tensor_slices` is given."""
        sites = [s.site for s in self.sources if s.site and (s.maker or "").endswith(SLICES)]
        return [site.arguments.get(0, "tensors") or site for site in sites]


@memoized
def upstream(dataset: Value) -> Upstream:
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
                inputs = [site.receiver, *site.argument_values * (site.method == "concatenate")]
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
    if value.tag != Tag.CONTAINER or value.container_type == "list":
        return [value]
    parts = value.operands[1::2] if value.container_type == "dict" else value.operands
    return [leaf for part in parts for leaf in _leaves(part)]


def _is_dense(value: Value) -> bool:
    if value.tag == Tag.CONTAINER:
        return all(map(_is_dense, value.operands))
    return is_a(value, SCALARS | {Kind.ARRAY}) is Holds.MUST


@memoized
def _ragged_words(group: Group) -> list[str]:
    return [name for name in group.names if "ragged" in name.lower() or name in RAGGED_WORDS]


def _makes_ragged_data(file: File) -> bool:
    splits_text = is_mentioned_with(file, ["strings"]) and is_mentioned_with(file, ["split"])
    return splits_text or is_mentioned_with(file, _ragged_words(file.group))


def may_be_ragged(dataset: Value) -> bool:
    """Whether the program makes ragged or sparse data, and the elements are not shown dense."""
    if all(source and source.maker == "map" for source in sources(dataset, KEEP_ELEMENTS)):
        return False  # Only a row of a ragged source changes its type in a map.
    fed = upstream(dataset)
    is_dense = fed.starts_from(SLICES, *DENSE_SOURCES) and all(map(_is_dense, fed.sliced))
    return not (is_dense and fed.keeps_elements) and _makes_ragged_data(dataset.body.file)


def has_one_shape(dataset: Value) -> bool:
    fed = upstream(dataset)
    return fed.keeps_elements and fed.starts_from(SLICES, ".range")


def count_components(dataset: Value) -> int | None:
    """Return how many arguments a mapped function gets, if the source shows it."""
    fed = upstream(dataset)
    if not fed.keeps_elements or not fed.starts_from(SLICES, *DENSE_SOURCES[:-1]):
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
    """Keras's `load_data` counts as an array, which it gives only once it is unpacked twice."""
    site, picks = array.site, (Tag.UNPACK, Tag.ITEM)
    is_array = site and site.tag in picks and site.base.tag in picks
    return (array.maker or "").endswith(".load_data") and not is_array


def has_nested_tuples(dataset: Value) -> bool:
    """An op that is given a tuple stacks it, along what would be the batch's axis."""
    fed = upstream(dataset)
    maps = [step for step in fed.steps if step.method == "map"]
    frames = [mapped_frame(step, target) for step in maps for target in mapped_functions(step)]
    returned = [r.returned for frame in filter(None, frames) for r in frame.tagged(Tag.RETURN)]
    described = [
        v
        for s in fed.sources
        if s.site and "generator" in (s.maker or "")
        for v in s.site.operands[2:]
    ]
    wholes = [*fed.sliced, *returned, *described]
    outer = [
        o.site for given in wholes for o in allocations(given, (Kind.TUPLE, Kind.DICT)) if o.site
    ]
    zipped = [
        d for s in fed.steps if s.method == "zip" for a in s.argument_values for d in _leaves(a)
    ]
    enumerated = [step.receiver for step in fed.steps if step.method == "enumerate"]
    return any(is_a(part, (Kind.TUPLE,)) for site in outer for part in site.operands) or any(
        (count_components(part) or 1) > 1 for part in (*zipped, *enumerated)
    )


def likely_steps(body: Body, name: str) -> list[Value]:
    """Return the calls of a method on datasets and, in TensorFlow code, on unknown receivers."""
    calls = [call for call in calls_named(body, name) if call.method]
    unknown = [call for call in calls if call.receiver.points_to == ANYTHING]
    return list(dict.fromkeys(steps(body, name) + unknown * may_name_tensorflow(body.file)))


def lineages(step: Value) -> list[list[Value]]:
    """Return each chain of steps that leads to one, nearest first.

    Where a receiver's type is unknown, a call that is named like a step is taken for one.
    """
    found: list[list[Value]] = []
    pending = [[step]]
    for chain in MAX_PIPELINE_PATHS.checked(pending):
        sites = dict.fromkeys(site for given in _inputs(chain[-1]) for site in _makers(given))
        earlier = [s for s in sites if s.method in STEPS_AND_ZIP and s not in chain]
        pending += [[*chain, site] for site in earlier]
        found += [] if earlier else [chain[1:]]
    return found


def _inputs(step: Value) -> list[Value]:
    if step.method == "zip":
        return [leaf for given in step.arguments.positional for leaf in _leaves(given)]
    return [step.receiver]


@memoized
def _makers(dataset: Value) -> list[Value]:
    sites = [pointee.site for pointee in allocations(dataset, DATASETS) if pointee.site]
    return sites if is_a(dataset, DATASETS) is Holds.MUST else [*sites, *definitions(dataset)]
