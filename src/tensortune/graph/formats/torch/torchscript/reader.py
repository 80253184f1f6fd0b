"""Read what `torch.jit.save` writes. It holds source code, which only torch can compile."""

import re
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import call_in_child, require
from tensortune.graph.formats.torch.archive import Archive, opened
from tensortune.graph.formats.torch.assembly import assemble
from tensortune.graph.formats.torch.pickles import Place, values_in
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model, Runtime

RUNTIME = Runtime(
    "TorchScript",
    merges_duplicates=True,
    skips_dead_nodes=True,
    folds_constants=True,
    keeps_apart=lambda *twins: all(twin.way_out is not None for twin in twins),
)
FILE_OPERATORS = re.compile(rb"\b(?:torch|aten)\W+(save|from_file)\b")


def read(path: Path, given: InputOptions) -> Model:
    with opened(path) as archive:
        _check(archive)
        examples = archive.read(name) if (name := "traced_inputs.pkl") in archive.members else None
    require(f"Reading the TorchScript model {path}", "torch")
    script = call_in_child(
        f"torch cannot read {path}", f"{__package__}.worker", "read", path, given, examples
    )
    return Model(
        path,
        "torchscript",
        RUNTIME,
        assemble(script.top, script.containers, script.numbers),
        script.inputs,
        script.outputs,
        script.stored,
        signature=given.signature,
        remarks=script.remarks,
    )


def _check(archive: Archive) -> None:
    """Refuse an archive that it would be unsafe to let torch load."""
    if "constants.pkl" not in archive.members:
        raise UsageError(f"{archive.path} holds no TorchScript: its constants.pkl is missing.")
    archive.require_bounded(*archive.members)
    # torch would read beyond the end of a weight that is too short.
    for folder in "data", "constants":
        pickled = archive.read(f"{folder}.pkl")
        try:
            places = {each for each in values_in(pickled) if isinstance(each, Place)}
        except (ValueError, TypeError, OverflowError) as error:
            raise UsageError(f"{archive.path} is damaged, in {folder}.pkl: {error}.") from error
        for place in places:
            archive.require_size(f"{folder}/{place.key}", place.least_bytes)
    sources = [archive.read(name) for name in archive.members if name.endswith(".py")]
    # Loading runs each class's `__setstate__`, and nothing else.
    if any(b"__setstate__" in source for source in sources):
        for found in filter(None, map(FILE_OPERATORS.search, sources)):
            operator = f"torch.{found[1].decode()}"
            raise UsageError(
                f"{archive.path} is not loaded, as that could call {operator} on files."
            )
