"""The IR of feature columns: what one computes, whichever nodes TensorFlow spells it with.

Each example has a row of *slots*. A slot is missing, or holds a value that steps turn into an id.
No step makes a slot missing: an id of -1 from a vocabulary is present, and a cross hashes it.

*Weights* are present in just the slots where the ids' source is. An input that breaks this is an
error. TensorFlow raises one too, unless the batch's totals happen to agree: then it gives ids the
weights of others. Either of the two may be `Dense` or `Sparse`. Crossed ids have no weights.

No tensor that a form reads depends on a column.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Dense:
    """A tensor of the graph, [batch, width]."""

    tensor: str
    dtype: str
    """`int64`, `int32` or `float32`. Integers count as int64 from here on."""
    width: int | None
    missing: int | float | None
    """The value that marks a slot as missing: -1 for ids, 0.0 for weights. None if all count:
    in numeric and bucketized columns, which read float32, and in a cross's raw key."""


@dataclass(frozen=True)
class Sparse:
    """A sparse tensor of the graph, [batch, width], in row-major order: a parsed feature, or the
    ids that TensorFlow still computes from strings. Every value in it counts, -1 too. A row may
    have gaps, and the width may be 0."""

    indices: str
    values: str
    shape: str
    dtype: str


@dataclass(frozen=True)
class Hashed:
    """FarmHash's Fingerprint64 of the digits and any minus, unsigned, modulo the buckets."""

    of: Dense | Sparse
    buckets: int


@dataclass(frozen=True)
class Bounded:
    """An identity column with a default: that id for any value outside [0, buckets)."""

    of: Dense | Sparse
    buckets: int
    default: int


@dataclass(frozen=True)
class Vocabulary:
    """A key's id. Any other value gets `default`, or with out-of-vocabulary buckets,
    `len(keys)` plus its hash as in `Hashed`."""

    of: Dense | Sparse
    keys: tuple[int, ...]
    """In rising order."""
    ids: tuple[int, ...]
    default: int
    extra_buckets: int


@dataclass(frozen=True)
class Bucketized:
    """The number of boundaries that are not above the value, so all of them for NaN. With
    offsets, which it has everywhere but in `OneHot`, slot n adds `n * (len(boundaries) + 1)`."""

    of: Dense
    boundaries: tuple[float, ...]
    has_offsets: bool


@dataclass(frozen=True)
class Crossed:
    """One slot for each combination of the parts' slots that are present, so none if a part has
    none. From `key`, `FingerprintCat64` takes in each part's id as it is, in this order, and the
    result is taken modulo the buckets. All of that is in uint64."""

    parts: tuple[Dense | Sparse | Hashed | Bounded | Vocabulary | Bucketized, ...]
    buckets: int
    key: int
    """In [0, 2**64)."""


Slots = Dense | Sparse | Hashed | Bounded | Vocabulary | Bucketized | Crossed


@dataclass(frozen=True)
class Embedding:
    """[batch, size]: the table's rows, combined. A row without slots gives zeros.

    Slots with a negative id are dropped. An id past the table's end raises an error, unless its
    slot is dropped. `mean` divides by the sum of the weights that are left, which are 1 by default,
    and `sqrtn` by the root of the sum of their squares. A divisor of 0 gives zeros.
    """

    ids: Slots
    table: tuple[str, ...]
    """Nodes among `FrozenGraph.weights`: one, or the partitions whose rows follow each other. With
    those, TensorFlow overlooks a few ids of 2**31 and more, whose partition's number wraps."""
    combiner: Literal["sum", "mean", "sqrtn"]
    weights: Dense | Sparse | None = None
    """Unless the combiner is `sum`, slots whose weight is not above 0 are dropped."""


@dataclass(frozen=True)
class Indicator:
    """[batch, depth]: how often each id occurs, or the sum of its weights of either sign.

    An id outside [0, depth) counts for nothing, and is never an error.
    """

    ids: Slots
    depth: int
    weights: Dense | Sparse | None = None


@dataclass(frozen=True)
class OneHot:
    """[batch, width * depth]: a bucketized column in the deep part."""

    ids: Bucketized


@dataclass(frozen=True)
class Numeric:
    """[batch, width]: the values, which are float32."""

    of: Dense


Column = Embedding | Indicator | OneHot | Numeric


@dataclass(frozen=True)
class Matches:
    """The columns that were found in a graph."""

    columns: Mapping[str, Column]
    """By the last tensor that holds just this column, which is float32. One column may be under
    several tensors, and several columns may share a table."""
    unmatched: Sequence[str]
    """Sentences on the lookups that were not recognised, and so stay as they are."""


def sources(form: Column | Slots | None) -> Iterator[Dense | Sparse]:
    """Yield what a form reads from the graph, ids before weights."""
    match form:
        case Dense() | Sparse():
            yield form
        case Hashed(of) | Bounded(of) | Vocabulary(of) | Bucketized(of) | Numeric(of):
            yield of
        case OneHot(ids):
            yield ids.of
        case Crossed(parts):
            for part in parts:
                yield from sources(part)
        case Embedding(ids, weights=weights) | Indicator(ids, weights=weights):
            yield from sources(ids)
            yield from sources(weights)


def tensors_of(source: Dense | Sparse) -> tuple[str, ...]:
    """Return the tensors of the graph that hold a source."""
    if isinstance(source, Dense):
        return (source.tensor,)
    return source.values, source.indices, source.shape
