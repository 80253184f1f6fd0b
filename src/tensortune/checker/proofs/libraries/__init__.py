"""The allow-list: what each understood function of Python and the frameworks does.

Importing a module of this package registers its models.
"""

from tensortune.checker.proofs.libraries import (  # noqa: F401
    argparse,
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
