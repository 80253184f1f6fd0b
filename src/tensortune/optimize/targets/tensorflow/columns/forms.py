"""What a feature column computes, apart from the nodes that TensorFlow spells it with.

Each example has a row of *slots*. A slot is missing, or holds a value that steps turn into an id.
"""

from collections.abc import Mapping, Sequence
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
    """The value that marks a slot as missing: -1 for ids, 0.0 for weights. None if all count."""


@dataclass(frozen=True)
class Sparse:
    """A sparse tensor of the graph, [batch, width], in row-major order: a parsed feature, or the
    ids that TensorFlow still computes from strings. Every value in it counts, -1 too."""

    indices: str
    values: str
    shape: str
    dtype: str


@dataclass(frozen=True)
class Hashed:
    """FarmHash's Fingerprint64 of the decimal digits, modulo the buckets."""

    of: "Slots"
    buckets: int


@dataclass(frozen=True)
class Bounded:
    """An identity column with a default: that id for any value outside [0, buckets)."""

    of: "Slots"
    buckets: int
    default: int


@dataclass(frozen=True)
class Vocabulary:
    """A key's id. Any other value gets `default`, or with out-of-vocabulary buckets,
    `len(keys)` plus its hash as in `Hashed`."""

    of: "Slots"
    keys: tuple[int, ...]
    ids: tuple[int, ...]
    default: int
    extra_buckets: int


@dataclass(frozen=True)
class Bucketized:
    """The number of boundaries that are not above the value, as `Bucketize` counts them. In a
    sparse form, slot n adds `n * (len(boundaries) + 1)`."""

    of: Dense
    boundaries: tuple[float, ...]
    has_offsets: bool


@dataclass(frozen=True)
class Crossed:
    """One slot for each combination of the parts' slots that are present. Its id is `SparseCross`'s:
    `FingerprintCat64` over `key` and the parts in this order, modulo the buckets."""

    parts: tuple["Slots", ...]
    buckets: int
    key: int


Slots = Dense | Sparse | Hashed | Bounded | Vocabulary | Bucketized | Crossed


@dataclass(frozen=True)
class Embedding:
    """[batch, size]: the table's rows, combined. A row without slots gives zeros.

    Slots with a negative id are dropped. An id past the table's end raises an error.
    """

    ids: Slots
    table: tuple[str, ...]
    """Nodes among `Flat.weights`: one, or the partitions whose rows follow each other."""
    combiner: Literal["sum", "mean", "sqrtn"]
    weights: Dense | Sparse | None = None
    """With the ids' slots. Unless the combiner is `sum`, slots with a weight <= 0 are dropped."""


@dataclass(frozen=True)
class Indicator:
    """[batch, depth]: how often each id occurs, or the sum of its weights."""

    ids: Slots
    depth: int
    weights: Dense | Sparse | None = None
    rejects: bool = False
    """Whether an id outside [0, depth) raises an error. If not, it counts for nothing."""


@dataclass(frozen=True)
class OneHot:
    """[batch, width * depth]: a bucketized column in the deep part."""

    ids: Bucketized


@dataclass(frozen=True)
class Numeric:
    """[batch, width]: the values, as float32."""

    of: Dense


Column = Embedding | Indicator | OneHot | Numeric


@dataclass(frozen=True)
class Recovery:
    columns: Mapping[str, Column]
    """By the last tensor that holds just this column, which is float32."""
    left: Sequence[str]
    """Sentences on the lookups that were not recognised, and so stay as they are."""
