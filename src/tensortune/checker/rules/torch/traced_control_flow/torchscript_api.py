"""A part of what TorchScript compiles. Whatever is not listed here counts as refused."""

from enum import Enum, auto

from tensortune.checker.semantic.stdlib import words


class Type(Enum):
    """The TorchScript types that the check tells apart."""

    TENSOR = auto()
    INT = auto()
    FLOAT = auto()
    BOOL = auto()
    NUMBER = auto()
    """What `item()` gives: an int or a float, decided at run time."""
    SIZES = auto()
    TENSORS = auto()
    RANGE = auto()
    OPTION = auto()
    """A string, a dtype, a device, a slice or `None`: only ever handed to an op."""
    LAYER = auto()
    """A module that maps one tensor to one."""
    LAYERS = auto()


ANNOTATIONS = {"Tensor": Type.TENSOR, "int": Type.INT, "float": Type.FLOAT, "bool": Type.BOOL}
_DTYPES = words("float float32 float64 half long int32 int64 bool", "torch.")
CONSTANTS = {
    **dict.fromkeys(words("math.pi math.e math.inf"), Type.FLOAT),
    **dict.fromkeys(_DTYPES, Type.OPTION),
}
_OPS = words(
    "abs add all any argmax argmin bmm clamp clone cos cumsum div exp flatten flip gather "
    "log log_softmax masked_fill matmul mean mm mul neg norm pow relu reshape sigmoid sign sin "
    "softmax sqrt squeeze std sub sum tanh transpose unsqueeze where"
)
_MAKERS = words("arange cat full ones ones_like rand randn stack zeros zeros_like")
_FUNCTIONAL = words(
    "adaptive_avg_pool2d avg_pool2d gelu linear log_softmax max_pool2d relu silu softmax"
)
_METHODS = words(
    "contiguous cpu detach expand expand_as float long permute repeat t to type_as view"
)
FUNCTIONS = {
    **{f"torch.{name}": Type.TENSOR for name in (_OPS - {"norm"}) | _MAKERS},
    **{f"torch.nn.functional.{name}": Type.TENSOR for name in _FUNCTIONAL},
    **dict.fromkeys(words("builtins.len builtins.int"), Type.INT),
    **dict.fromkeys(words("builtins.float math.sqrt math.log math.exp"), Type.FLOAT),
    "builtins.bool": Type.BOOL,
    "builtins.print": Type.OPTION,
    "builtins.range": Type.RANGE,
}
TENSOR_METHODS = {
    **dict.fromkeys((_OPS - {"where"}) | _METHODS, Type.TENSOR),
    **dict.fromkeys(words("dim numel"), Type.INT),
    "chunk": Type.TENSORS,
    "item": Type.NUMBER,
}
TENSOR_ATTRIBUTES = {
    "shape": Type.SIZES,
    "ndim": Type.INT,
    "T": Type.TENSOR,
    "dtype": Type.OPTION,
    "device": Type.OPTION,
}
KEYWORDS = words("dim keepdim dtype device min max inplace start_dim kernel_size stride")
"""Eager code also takes NumPy's names, such as `keepdims`."""
LAYERS = words(
    "AdaptiveAvgPool1d AdaptiveAvgPool2d AvgPool1d AvgPool2d BatchNorm1d BatchNorm2d BatchNorm3d "
    "Conv1d Conv2d Conv3d ConvTranspose2d Dropout Dropout2d ELU Embedding Flatten GELU GroupNorm "
    "Identity LayerNorm LeakyReLU Linear LogSoftmax MaxPool1d MaxPool2d PReLU ReLU ReLU6 SiLU "
    "Sigmoid Softmax Tanh Upsample",
    "torch.nn.",
)
FLOAT_LAYERS = words("Dropout Dropout2d ELU", "torch.nn.")
"""Scripted, they refuse an int for their first argument."""
SEQUENTIAL, MODULE_LIST, MODULE = "torch.nn.Sequential", "torch.nn.ModuleList", "torch.nn.Module"
REWIRING = words(
    "add_module register_module register_forward_hook register_forward_pre_hook setattr "
    "spectral_norm weight_norm"
)
"""These give a module parts or hooks that its assignments do not show."""
