"""Write a SavedModel that has, beside the optimised signature, all else that the original had."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tensortune.core.quantities import listed
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph
from tensortune.optimize.targets.tensorflow.ir.loader import stored_model
from tensortune.optimize.targets.tensorflow.saved_model.entry_points import (
    EntryPoints,
    entry_points,
)
from tensortune.optimize.targets.tensorflow.saved_model.v1_graph import add_aliases, graft
from tensortune.optimize.targets.tensorflow.saved_model.v2_object import resave
from tensortune.optimize.targets.tensorflow.saved_model.writer import write_saved_model
from tensortune.optimize.types import Artifact, Inapplicable, Options

ASSETS = ("assets", "assets.extra")
WARM_UP = "assets.extra/tf_serving_warmup_requests"


def entry_points_of(original: Artifact) -> EntryPoints:
    if original.format != "saved_model":
        return EntryPoints()
    return entry_points(*stored_model(original.path), original.signature or "")


def assets_of(original: Artifact) -> dict[str, Path]:
    walked = (each for name in ASSETS for each in os.walk(original.path / name, followlinks=True))
    files = sorted(Path(parent, name) for parent, _, names in walked for name in names)
    return {file.relative_to(original.path).as_posix(): file for file in files if file.is_file()}


def write_whole(
    frozen: FrozenGraph, folder: Path, original: Artifact, options: Options
) -> list[str]:
    """Write the SavedModel with the original's other entry points and assets. Return the notes."""
    found, notes = entry_points_of(original), []
    keeps_others = bool(found.others) and not options.given.signature
    if keeps_others and found.writers:
        raise Inapplicable(
            f"{listed(found.writers)} may change what {frozen.signature} reads, which would be "
            f"frozen. To keep that signature alone, give --signature {frozen.signature}"
        )
    if not (keeps_others or found.endpoints or found.attributes):
        write_saved_model(frozen, folder)
        add_aliases(folder, frozen, found.aliases, original)
    else:
        with TemporaryDirectory(dir=folder) as scratch:
            write_saved_model(frozen, Path(scratch))
            has_objects = stored_model(original.path)[1].object_graph_def.nodes
            join = resave if has_objects else graft
            join(Path(scratch), folder, original, found, keeps_others)
    if keeps_others:
        notes.append(f"Kept as they were, with their own weights: {listed(found.others, 12)}.")
    is_changed = options.per_request or options.unpacks_examples
    for name, file in assets_of(original).items():
        target = folder / name
        if name == WARM_UP and (is_changed or (found.others and not keeps_others)):
            target = target.with_suffix(".original")  # A request that fails stops the loading.
            notes.append(f"Renamed {name} to {target.name}, as its requests may no longer fit.")
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            shutil.copyfile(file, target)
    return notes
