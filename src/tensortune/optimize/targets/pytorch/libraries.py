"""Tell a model's own code from that of the libraries which it is built with."""

import sys
from itertools import pairwise
from types import FrameType

TRUSTED = ("transformers", "timm", "torchvision")
"""They are written to be traced."""
LIBRARIES = frozenset({"torch", "numpy", "tensortune", *TRUSTED, *sys.stdlib_module_names})


def package_of(frame: FrameType) -> str:
    """Return the top-level package whose code a frame runs."""
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_own(module: object) -> bool:
    """Whether a Python module, or a qualified name of TorchScript's, is the model's own code."""
    return str(module).removeprefix("__torch__.").partition(".")[0] not in LIBRARIES


def is_own_file(file: str) -> bool:
    """Whether a file is the model's own, by its path alone: it may have been on another machine."""
    folders = file.replace("\\", "/").split("/")[:-1]
    packages = [name for above, name in pairwise(folders) if above.endswith("-packages")]
    return is_own(packages[-1]) if packages else "/torch/nn/" not in "/".join([*folders, ""])
