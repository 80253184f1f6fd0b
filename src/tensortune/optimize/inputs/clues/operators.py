"""The operators that give clues, under one name in ONNX, TensorFlow and PyTorch."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Use

SYNONYMS = {
    "biasadd": "add",
    "realdiv": "div",
    "divnonan": "div",
    "max": "maximum",
    "min": "minimum",
}
FOLDED: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "rsub": lambda first, second: second - first,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "neg": np.negative,
    "sqrt": np.sqrt,
    "rsqrt": lambda values: values**-0.5,
    "reciprocal": np.reciprocal,
}
"""These are worked out on constants, as a variance is on its way to a scale."""
ORDERINGS = set(
    "gt ge lt le greater greaterequal greaterorequal less lessequal lessorequal".split()
)
EQUALITIES = {"eq", "ne", "equal", "notequal", "imputer"}
ENCODERS = {"onehotencoder", "labelencoder", "categorymapper"}
VOCABULARIES = {*ENCODERS, "tfidfvectorizer", "lookuptablefind"}
STEPS = {"bucketize", "searchsorted", "isin", "binarizer", "threshold", "thresholdedrelu"}
CLIPS = set("clip clipbyvalue clamp clampmin clampmax hardtanh maximum minimum".split())
KEEP_VALUES = set("where select maskedfill nantonum imputer abs sort topk".split())
"""Most of what these give is one of the values that they take."""
KEEP_SCALE = set(
    "mean maximum minimum amax amin sum nanmean reducemean reducemax reducemin reducesum".split()
)
SHAPES_ONLY = re.compile(r"(zeros|ones|full|empty|rand|randn|eye)like|new(zeros|ones|full|empty)")
SELECTING = set(
    """nonzero compress maskedselect unique unique2 uniquedim uniqueconsecutive nonmaxsuppression
    nms""".split()
)
"""The sizes of what these give depend on values."""
NAN_TESTS = {"isnan", "isfinite", "nantonum", "imputer", "nansum", "nanmean", "fmin", "fmax"}
RANKINGS = re.compile(r"topk|(arg)?sort|argm(ax|in)|hardmax|nonmaxsuppression|nms|unique.*|median")
SORTING = re.compile(r"topk|(arg)?sort")
"""The order in which these give equal values is each runtime's own."""
INDEXING = re.compile(r".*gather.*|.*embedding.*|index.*|take|.*scatter.*|onehot")
SQUASHING = re.compile(
    r".*(sigmoid|tanh|softmax|gelu|classifier|lstm|gru|rnn).*|fused(matmul|conv|depthwise).*"
    r"|erfc?|silu|swish|mish|[sc]?elu|softplus|exp|expm1|log|log1p|cos"
)
ATTENTION = re.compile(r".*attention.*|transformerencoderlayer.*")
ARGUMENTS = [
    (re.compile(r"(f|floor|truncate)?mod|remainder"), (0,), Use.REMAINDER),
    (re.compile(r"log(1p|2|10)?"), (0,), Use.LOGARITHM),
    (re.compile(r"embeddingbag.*"), (2,), Use.OFFSETS),
    (re.compile(r"slice"), (1, 2), Use.OFFSETS),
    (re.compile(r"raggedtensortotensor"), (3,), Use.OFFSETS),
    (re.compile(r"lstm|gru|rnn"), (4,), Use.LENGTHS),
    (re.compile(r"reversesequence|packpaddedsequence"), (1,), Use.LENGTHS),
    (re.compile(r"segment(sum|mean|max|min|prod)"), (1,), Use.SEGMENTS),
    (re.compile(r"sparsesegment.*"), (2,), Use.SEGMENTS),
]
"""With the positions of the arguments that have this use."""


@cache
def plain_name(op: str) -> str:
    """`aten::clamp_min_` is `clampmin`, and `AddV2` is `add`."""
    name = re.sub(r"^.*::|_|v\d$", "", op.lower())
    return SYNONYMS.get(name, name)
