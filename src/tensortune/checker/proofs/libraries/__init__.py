"""The allow-list: what each understood function of Python and the frameworks does.

Importing a module of this package registers its models.
"""

from tensortune.checker.proofs.libraries import (
    arguments,
    containers,
    datasets,
    keras,
    numpy,
    python,
    scalars,
    tensorflow,
    tf_function,
    torch,
    torch_modules,
)
from tensortune.checker.proofs.libraries.namespaces import (
    GATEWAYS,
    HARMLESS_SETTINGS,
    IGNORE_READ_ONLY,
    is_inert,
    is_override_protocol,
    is_reflection,
    member,
    module,
    names_reflection,
)
from tensortune.checker.proofs.libraries.registry import FUNCTIONS, PROPERTIES, apply
from tensortune.checker.proofs.libraries.torch_modules import overrides_module

__all__ = [
    "FUNCTIONS",
    "GATEWAYS",
    "HARMLESS_SETTINGS",
    "IGNORE_READ_ONLY",
    "PROPERTIES",
    "apply",
    "arguments",
    "containers",
    "datasets",
    "is_inert",
    "is_override_protocol",
    "is_reflection",
    "keras",
    "member",
    "module",
    "names_reflection",
    "numpy",
    "overrides_module",
    "python",
    "scalars",
    "tensorflow",
    "tf_function",
    "torch",
    "torch_modules",
]
