"""Find the names that only one major version of TensorFlow has."""

import importlib
from collections.abc import Iterable

from catalogue.corrections import names
from catalogue.public_api import KERAS_ALIASES
from catalogue.removed_names import RENAMED

# These changed within the 2.x line, so the current release does not speak for the earlier ones.
UNSTABLE_PACKAGES = frozenset({"experimental", "feature_column", "mixed_precision"})

GONE_FROM_COMPAT = names("contrib layers nn.rnn_cell train.SummaryWriter")
NEVER_IN_VERSION_1 = names("CXX_VERSION executing_eagerly_outside_functions tpu.PaddingSpec")

# Added after 1.15, yet also exported under compat.v1, which hides them from the comparison.
ADDED_TO_BOTH = names("""
    config.LogicalDeviceConfiguration config.functions_run_eagerly config.get_visible_devices
    config.list_logical_devices config.list_physical_devices config.run_functions_eagerly
    config.set_logical_device_configuration config.set_visible_devices data.AUTOTUNE
    data.INFINITE_CARDINALITY data.ThreadingOptions data.UNKNOWN_CARDINALITY
    debugging.disable_traceback_filtering debugging.enable_check_numerics io.RaggedFeature
    io.encode_png io.gfile.join is_symbolic_tensor math.erfinv math.special nn.silu
    random.Generator random.fold_in random.get_global_generator random.split
    saved_model.Asset saved_model.SaveOptions sysconfig.get_build_info tensor_scatter_nd_max
    tensor_scatter_nd_min train.CheckpointOptions type_spec_from_value types
""")


def version_markers(version_1: Iterable[str], version_2: Iterable[str]) -> dict[str, int]:
    """Map each outermost name that exists in one major version only to that version."""
    old = set(version_1)
    new = set(version_2) | _keras_aliases()
    only_old = (old - new).difference(NEVER_IN_VERSION_1).union(GONE_FROM_COMPAT, RENAMED)
    only_new = (new - old).union(ADDED_TO_BOTH)
    markers = dict.fromkeys(only_old, 1) | dict.fromkeys(only_new, 2)
    return {
        name: version
        for name, version in sorted(markers.items())
        if UNSTABLE_PACKAGES.isdisjoint(name.split(".")) and not _has_parent_in(name, markers)
    }


def _keras_aliases() -> set[str]:
    """tf.losses and its kin, as every release before Keras 3 had them."""
    keras = importlib.import_module("tf_keras.api._v2.keras")
    found = set(KERAS_ALIASES)
    for package in KERAS_ALIASES:
        members = dir(getattr(keras, package))
        found.update(f"{package}.{name}" for name in members if not name.startswith("_"))
    return found


def _has_parent_in(name: str, markers: dict[str, int]) -> bool:
    parts = name.split(".")
    return any(".".join(parts[:length]) in markers for length in range(1, len(parts)))
