"""The formats that a model can have, with the traits that the driver asks about."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx
from google.protobuf.message import Message

from tensortune.core.process.browser.graph_models import model_files


@dataclass(frozen=True)
class Format:
    runtime: str
    """The name of the runtime that runs an original, unless another is asked for."""
    file_name: str | None = None
    """What a result in this format is called. None keeps the original's name."""
    weight_files: Callable[[Path], Iterable[Path]] = lambda path: ()
    """Lists the files beside the main one that belong to the model, relative to its folder."""
    is_code: bool = False
    """Whether it is Python, of which no copy is written."""
    is_probed: bool = False
    """Whether only running it shows its inputs, outputs and free axes, as for all of PyTorch."""
    is_outdated: bool = False
    """Whether few runtimes load it, so that a candidate which is as fast is the better result."""
    is_bare: bool = False
    """Whether it holds neither the original's further files nor its checks of the inputs."""
    entry_point: str | None = None
    """What `--signature` calls the function that is run by default."""


def _external_data(message: Message) -> Iterator[Path]:
    if isinstance(message, onnx.TensorProto):
        yield from (Path(each.value) for each in message.external_data if each.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _external_data(part)


def _onnx_weights(path: Path) -> Iterator[Path]:
    return _external_data(onnx.load(path, load_external_data=False))


def _tfjs_shards(path: Path) -> Iterator[Path]:
    return (file.relative_to(path.parent) for file in model_files(path).values() if file != path)


FORMATS = {
    "saved_model": Format("tensorflow"),
    "graphdef": Format("tensorflow", is_outdated=True),
    "onnx": Format("onnx", "model.onnx", _onnx_weights, is_bare=True),
    "tfjs": Format("tfjs", "model.json", _tfjs_shards),
    "eager": Format("pytorch", is_code=True, is_probed=True),
    "torchscript": Format("torchscript", "model.pt", is_probed=True, entry_point="forward"),
    "pt2": Format("torch.export", "model.pt2", is_probed=True, entry_point="model"),
}
