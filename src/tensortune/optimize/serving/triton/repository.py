"""Write a model repository for Triton Inference Server."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import real_path, shown_path
from tensortune.core.process.worker import call_in_child
from tensortune.core.results.serving import MIN_BATCH_LIMIT, WITHOUT_TF32, Point, Repository
from tensortune.optimize.pytorch.references import FUNCTION, HUB
from tensortune.optimize.runtimes.client import Runner, is_on_gpu
from tensortune.optimize.serving.triton.config import Configuration
from tensortune.optimize.serving.triton.onnx_copy import write_served
from tensortune.optimize.serving.triton.ports import ports
from tensortune.optimize.serving.triton.release import ONNXRUNTIME
from tensortune.optimize.serving.triton.row_independence import obstacle
from tensortune.optimize.types import Arrays, Options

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
    """Return the name that the model is served under.

    A server's folder of numbered versions is named by the folder above it.
    """
    function = FUNCTION.fullmatch(str(original))
    path = Path(function["file"] if function else str(original).removeprefix(HUB)).absolute()
    name = path.stem if path.is_file() else (path.parent if path.name.isdecimal() else path).name
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII).strip(".") or "model"


def configure(
    name: str,
    runner: Runner,
    examples: Sequence[Arrays],
    batch_sizes: Sequence[int],
    point: Point | None,
    options: Options,
) -> tuple[Configuration, str | None]:
    """Return the model's configuration, and why requests are not merged if they are not."""
    inputs, outputs = ports(runner, examples)
    reason = "each has its own per-request inputs" if options.per_request else None
    most = max(MIN_BATCH_LIMIT, *batch_sizes, point.batch_size if point else 0)
    reason = reason or obstacle(runner, inputs | outputs, examples, most)
    limit = 0 if reason else most
    return Configuration(
        name, runner.artifact, inputs, outputs, limit, options.threads, point
    ), reason


def write_repository(
    configuration: Configuration, reason: str | None, feeds: Arrays, staged: Path, folder: Path
) -> Repository:
    """Write the repository into `staged`, which will be moved to `folder`."""
    artifact, home = configuration.artifact, staged / configuration.name
    text = configuration.text()
    try:
        home.mkdir(parents=True)
        (home / "config.pbtxt").write_text(text, "ascii")
        _write_version(configuration, feeds, home / "1")
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
    place = shlex.quote(f"--model-repository={shown_path(real_path(folder))}")
    command = f"tritonserver {place} {SERVER}"
    return Repository(
        configuration.name,
        configuration.backend,
        configuration.max_batch_size,
        reason,
        command=f"{WITHOUT_TF32} {command}" if is_on_gpu(artifact) else command,
        client=_client(configuration, feeds),
    )


def _write_version(configuration: Configuration, feeds: Arrays, folder: Path) -> None:
    artifact = configuration.artifact
    if configuration.backend == ONNXRUNTIME:
        write_served(artifact, folder)
        return
    folder.mkdir()
    failure, module = "--triton: the model cannot be wrapped", f"{__package__}.torchscript_wrapper"
    names = list(configuration.inputs), list(configuration.outputs)
    call_in_child(failure, module, "write_flat", artifact, *names, feeds, folder / "model.pt")


def _client(configuration: Configuration, feeds: Arrays) -> str:
    lines = []
    dtypes = {name: configuration.inputs[name].dtype for name in feeds}
    for name, array in feeds.items():
        is_scalar = array.ndim <= (1 if configuration.max_batch_size else 0)
        shape = (*array.shape, 1) if is_scalar else array.shape
        filling = 'b"", object' if dtypes[name] == "string" else f'1, "{dtypes[name]}"'
        lines.append(f"    {name!a}: np.full({shape}, {filling}),\n")
    output = next(iter(configuration.outputs))
    imports = "import ml_dtypes  # Gives NumPy bfloat16.\n" if "bfloat16" in dtypes.values() else ""
    return imports + CLIENT.format(arrays="".join(lines), name=configuration.name, output=output)
