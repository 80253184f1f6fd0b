"""The kinds of value that the analysis tells apart."""

from enum import StrEnum


class Kind(StrEnum):
    """A coarse type. Each value is the kind's name in messages."""

    NONE = "None"
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    STR = "str"
    SCALAR = "Python value"

    LIST = "list"
    TUPLE = "tuple"
    SET = "set"
    DICT = "dict"
    STREAM = "iterator"
    RANGE = "range"

    ARRAY = "NumPy value"
    TENSOR = "tensor"
    TENSORS = "tensors"
    SHAPE = "shape"
    VARIABLE = "variable"
    VARIABLES = "variables"
    KERAS_LAYER = "layer or model"
    OPTIMIZER = "optimizer"
    TABLE = "lookup table"
    DATASET = "dataset"
    SPLITS = "datasets"
    DATA_ITERATOR = "dataset iterator"
    SESSION = "session"
    GRAPH = "graph"
    STRATEGY = "strategy"

    TORCH_TENSOR = "PyTorch tensor"
    TORCH_MODULE = "PyTorch module"
    LOADER = "data loader"

    PARSED_OPTIONS = "parsed options"
    RANDOM_GENERATOR = "random generator"
    OPAQUE = "object"
    """Made by a library that the analysis does not know."""


NUMBERS = frozenset({Kind.BOOL, Kind.INT, Kind.FLOAT, Kind.SCALAR})
SCALARS = NUMBERS | {Kind.STR}
CONTAINERS = frozenset({Kind.LIST, Kind.TUPLE, Kind.SET, Kind.DICT})
ITERABLES = CONTAINERS | {Kind.STREAM, Kind.RANGE}
GRAPH_VALUES = frozenset({Kind.TENSOR, Kind.TENSORS, Kind.VARIABLE})
DATA = SCALARS | {Kind.NONE, Kind.RANGE, Kind.ARRAY, Kind.TENSOR, Kind.TENSORS, Kind.SHAPE}
VARIABLE_OWNERS = frozenset({Kind.VARIABLE, Kind.VARIABLES, Kind.KERAS_LAYER, Kind.OPTIMIZER})
