"""Map members of commonly imported internal modules to their public names."""

import importlib
import inspect
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from catalogue.corrections import names
from catalogue.ops import Entry
from catalogue.public_api import shortest

MODULES = (
    names(
        """array_ops array_ops_stack check_ops clip_ops cond control_flow_assert control_flow_ops
        data_flow_ops embedding_ops functional_ops gradients gradients_impl image_ops
        image_ops_impl init_ops io_ops linalg_ops logging_ops lookup_ops map_fn math_ops nn nn_impl
        nn_ops parsing_ops random_ops rnn script_ops sort_ops sparse_ops special_math_ops state_ops
        stateless_random_ops string_ops tensor_array_ops variable_scope variables while_loop""",
        "python.ops.",
    )
    + names("constant_op ops sparse_tensor tensor_shape tensor_spec", "python.framework.")
    + names(
        """client.session data.ops.dataset_ops data.ops.readers eager.backprop eager.def_function
        summary.summary training.saver""",
        "python.",
    )
)


def internal_names(apis: Iterable[dict[str, Any]], ops: Iterable[Entry]) -> dict[str, str]:
    canonical = {alias: entry.name for entry in ops for alias in entry.aliases}
    public: dict[int, set[str]] = defaultdict(set)
    for api in apis:
        for name, value in api.items():
            is_callable = inspect.isfunction(value) or inspect.isclass(value)
            if is_callable and not name.startswith("raw_ops."):
                public[_identity(value)].add(canonical.get(name, name))
    found = {}
    for path in MODULES:
        for name, value in vars(importlib.import_module(f"tensorflow.{path}")).items():
            if _identity(value) in public and not name.startswith("_"):
                found[f"{path}.{name}"] = shortest(public[_identity(value)])
    return dict(sorted(found.items()))


def _identity(value: Any) -> int:
    """Look through decorators: TensorFlow rewraps internal functions after exporting them."""
    return id(inspect.unwrap(value) if inspect.isfunction(value) else value)
