"""Write a model repository for Triton Inference Server."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from tensortune.core.children import call_in_child
from tensortune.core.errors import UsageError
from tensortune.core.files import real_path, shown_path
from tensortune.core.serving import Point, Repository
from tensortune.optimize.folders import copy_model
from tensortune.optimize.models import Arrays, Artifact, Request, Slot
from tensortune.optimize.running import Runner
from tensortune.optimize.serving.batching import obstacle
from tensortune.optimize.serving.configuration import BACKENDS, Configuration
from tensortune.optimize.sources.references import FUNCTION, HUB, plain_name

LEAST_LIMIT = 64
"""`max_batch_size` also limits the rows of one request, so it leaves room."""
SERVER = "--http-address=127.0.0.1 --grpc-address=127.0.0.1 --allow-metrics=false"
CLIENT = """\
import numpy as np
import tritonclient.http as http

arrays = {{
{arrays}}}
inputs = [
    http.InferInput(name, a.shape, http.np_to_triton_dtype(a.dtype)).set_data_from_numpy(a)
    for name, a in arrays.items()
]
print(http.InferenceServerClient("127.0.0.1:8000").infer({name!a}, inputs).as_numpy({output!a}))
"""


def model_name(original: Path) -> str:
    """A server's folder of numbered versions is named by the folder above it."""
    function = FUNCTION.fullmatch(str(original))
    path = Path(function["file"] if function else str(original).removeprefix(HUB)).absolute()
    name = path.stem if path.is_file() else (path.parent if path.name.isdecimal() else path).name
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII).strip(".") or "model"


def configured(
    name: str,
    runner: Runner,
    examples: Sequence[Arrays],
    batch_sizes: Sequence[int],
    point: Point | None,
    request: Request,
) -> tuple[Configuration, str | None]:
    """Return also why requests are not merged."""
    inputs, outputs = _ports(runner, examples)
    reason = "each has its own per-request inputs" if request.per_request else None
    reason = reason or obstacle(runner, inputs | outputs, examples)
    limit = 0 if reason else max(LEAST_LIMIT, *batch_sizes, point.batch_size if point else 0)
    return Configuration(
        name, runner.artifact, inputs, outputs, limit, request.threads, point
    ), reason


def _ports(runner: Runner, examples: Sequence[Arrays]) -> tuple[dict[str, Slot], dict[str, Slot]]:
    """A backend insists on what its runtime declares. Where that is nothing, runs show it."""
    artifact, declared = runner.artifact, runner.declared_shapes()
    feeds, results = list(map(runner.feeds, examples)), list(map(runner.run, examples))

    def slot(name: str, own: Slot | None, seen: Sequence[Arrays]) -> Slot:
        if own and own.shape is not None and name not in declared:
            return own
        sizes = zip(*(each[name].shape for each in seen), strict=False)
        shape = tuple(axis[0] if len(set(axis)) == 1 else None for axis in sizes)
        return Slot(own.dtype if own else seen[0][name].dtype.name, declared.get(name, shape))

    inputs = {name: slot(name, own, feeds) for name, own in artifact.inputs.items()}
    if artifact.format == "torchscript":
        return inputs, {plain_name(name): slot(name, None, results) for name in artifact.outputs}
    return inputs, {name: slot(name, own, results) for name, own in artifact.results.items()}


def write_repository(
    configuration: Configuration, reason: str | None, feeds: Arrays, staged: Path, folder: Path
) -> Repository:
    """`staged` will be moved to `folder`."""
    artifact, home = configuration.artifact, staged / configuration.name
    text = configuration.text()
    try:
        home.mkdir(parents=True)
        (home / "config.pbtxt").write_text(text, "ascii")
        _write_version(artifact, feeds, home / "1")
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
    place = shlex.quote(f"--model-repository={shown_path(real_path(folder))}")
    return Repository(
        configuration.name,
        BACKENDS[artifact.format],
        configuration.max_batch_size,
        reason,
        command=f"tritonserver {place} {SERVER}",
        client=_client(configuration, feeds),
    )


def _write_version(artifact: Artifact, feeds: Arrays, folder: Path) -> None:
    if artifact.format == "onnx":
        copy_model(artifact, folder)
        return
    folder.mkdir()
    if artifact.format == "saved_model":
        copy_model(artifact, folder / "model.savedmodel")
    else:
        failure, module = "--triton: the model cannot be wrapped", f"{__package__}.flattening"
        call_in_child(failure, module, "write_flat", artifact, feeds, folder / "model.pt")


def _client(configuration: Configuration, feeds: Arrays) -> str:
    lines = []
    for name, array in feeds.items():
        shape = (*array.shape, *[1] * (array.ndim <= bool(configuration.max_batch_size)))
        filling = 'b"", object' if array.dtype == object else f'1, "{array.dtype}"'
        lines.append(f"    {name!a}: np.full({shape}, {filling}),\n")
    output = next(iter(configuration.outputs))
    return CLIENT.format(arrays="".join(lines), name=configuration.name, output=output)
