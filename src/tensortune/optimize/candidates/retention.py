"""See to it that a candidate loses nothing of the original, or that the report says what."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError
from tensortune.core.quantities import listed
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import Artifact, BuildContext, Inventory, Options

MAX_NAMES = 50


def inventory_of(
    original: Artifact, options: Options, builder: Builder, context: BuildContext
) -> Inventory:
    """List what the original holds beside the function that is optimised.

    State is sought in a new process, where no call has changed the model yet.
    """
    found = Inventory()
    try:
        for plan in plans_for(original.format):
            if plan.inventory:
                found = builder.call(plan.inventory, context, original)
            if plan.state_search:
                with Builder(original.path, options.timeout) as fresh:
                    fresh.seconds = builder.seconds
                    found = replace(found, state=fresh.call(plan.state_search, context, original))
    except ChildError as error:
        raise UsageError(f"{original.path} cannot be inspected: {error}") from error
    return found


def obstacle(inventory: Inventory, target: str, original: Artifact, options: Options) -> str | None:
    """Return why no candidate is built for this target."""
    if inventory.state:
        return f"it would freeze the model's state: {inventory.state}"
    dropped = _dropped(inventory, target, options)
    if dropped and options.target == "auto" and not options.given.signature:
        ways = f"--target {target}"
        if signature := original.signature or FORMATS[original.format].entry_point:
            ways += f" or --signature {signature}"
        return f"it would drop {dropped}. To try it all the same, give {ways}"
    return None


def carry_over(
    inventory: Inventory, target: str, format: str, options: Options, folder: Path
) -> Iterator[str]:
    """Put into a candidate's folder what its file cannot hold, and yield what must be said."""
    if dropped := _dropped(inventory, target, options):
        yield f"It drops {dropped}."
    if FORMATS[format].is_bare:
        yield from inventory.lost_checks
        _write(inventory.files, folder)
        if inventory.files:
            yield f"Kept beside the model: {listed(list(inventory.files), 8)}."


def _dropped(inventory: Inventory, target: str, options: Options) -> str | None:
    names = inventory.entry_points
    if not names or (target == inventory.keeper and not options.given.signature):
        return None
    quoted = listed([f"`{name}`" for name in names], MAX_NAMES)
    return f"the entry points {quoted}" if len(names) > 1 else f"the entry point {quoted}"


def _write(files: Mapping[str, bytes | Path], folder: Path) -> None:
    for name, content in files.items():
        try:
            (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, file)
            else:
                file.write_bytes(content)
        except OSError as error:
            raise UsageError(f"Cannot write {name}: {error.strerror}.") from error
