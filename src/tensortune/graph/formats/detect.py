"""Tell which format a path holds, and read it; or say how to get one that has a graph."""

import importlib
import zipfile
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed
from tensortune.graph.formats.files import head
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
BY_SUFFIX = {".onnx": "onnx.reader", ".json": "tf.tfjs", ".pb": "tf.graphdef"}
BY_SUFFIX |= dict.fromkeys((".pbtxt", ".graphdef"), "tf.graphdef")
WITH_SIGNATURES = ("tf.saved_model", "torch.pt2.reader", "torch.torchscript.reader")
TORCH_SUFFIXES = (".pt", ".pt2", ".pth", ".ts", ".torchscript")
ZIP, HDF5 = b"PK\x03\x04", b"\x89HDF"
PICKLES = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))
FORMATS = "a SavedModel, a frozen graph (.pb), .onnx, TorchScript, .pt2 or a TF.js model.json"

EXPORT_KERAS = 'keras.saving.load_model({path!r}).export("exported")'
EXPORT_TORCH = 'torch.export.save(torch.export.export(model.eval(), (example,)), "model.pt2")'
NO_GRAPH = {
    "keras": f"is a Keras file, which holds layers and no graph. Export it: {EXPORT_KERAS}",
    "keras weights": "holds only weights. Build the model, and export it: "
    'model.load_weights({path!r}); model.export("exported")',
    "torch": "holds weights or a pickled object, and no graph. Load it into the model, and export "
    f"that: {EXPORT_TORCH}",
    "tensorflow": "is a checkpoint, which holds only weights. Restore it into the model, and "
    'export that: tf.saved_model.save(model, "exported")',
    "tflite": f"is a TensorFlow Lite file. Give the model that it was converted from: {FORMATS}.",
}


def read(path: Path, given: InputOptions) -> Model:
    """Read a model of any format into the IR, with its inputs' shapes bound as `given` says."""
    try:
        return _read(path, given)
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def _read(path: Path, given: InputOptions) -> Model:
    if not path.exists():
        if path.with_name(path.name + ".index").is_file():
            raise _no_graph("tensorflow", path)
        raise UsageError(f"{path} does not exist.")
    if path.is_dir() and not any((path / name).exists() for name in SAVED_MODEL_FILES):
        path = _only_model_in(path)
    if path.name in SAVED_MODEL_FILES:
        path = path.parent
    reader = "tf.saved_model" if path.is_dir() else _reader_of(path)
    if given.signature is not None and reader not in WITH_SIGNATURES:
        raise UsageError(f"--signature: the format of {path} has no signatures.")
    model: Model = importlib.import_module(f"tensortune.graph.formats.{reader}").read(path, given)
    return model


def _only_model_in(folder: Path) -> Path:
    """Return the one model in a folder. A server's has a numbered folder for each version."""
    files = sorted(folder.glob("*"))
    models = [f for f in files if f.suffix.lower() in (".onnx", ".pb", *TORCH_SUFFIXES)]
    models += [each for each in files if each.name == "model.json"]
    models += [each for each in files if any((each / n).exists() for n in SAVED_MODEL_FILES)]
    models = [each for each in models if each.name not in ("fingerprint.pb", "keras_metadata.pb")]
    if len(models) == 1:
        return models[0]
    if models:
        names = listed([each.name for each in models], 8)
        raise UsageError(f"{folder} holds several models: {names}. Name one.")
    if (folder / "variables").is_dir():
        raise UsageError(f"{folder / SAVED_MODEL_FILES[0]} is missing.")
    for file in files:
        if kind := _kind_by_name(file):
            raise _no_graph(kind, file)
    raise UsageError(f"{folder} holds no model. Give {FORMATS}.")


def _reader_of(path: Path) -> str:
    start, suffix = head(path), path.suffix.lower()
    if start.startswith(ZIP):
        return _reader_of_archive(path)
    kind = _kind_by_name(path) or _kind_by_content(start)
    if kind:
        raise _no_graph(kind, path)
    if suffix in BY_SUFFIX:
        return BY_SUFFIX[suffix]
    if suffix in TORCH_SUFFIXES:
        raise UsageError(f"{path} is not a PyTorch model, which would be a zip archive.")
    raise UsageError(f"{path} is not a model that tensortune reads. Give {FORMATS}.")


def _reader_of_archive(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.rpartition("/")[2] for name in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise UsageError(f"{path} is truncated or damaged: it is no whole zip archive.") from error
    if members & {"archive_format", "serialized_exported_program.json"}:
        return "torch.pt2.reader"
    if "constants.pkl" in members:
        return "torch.torchscript.reader"
    if "data.pkl" in members:
        raise _no_graph("torch", path)
    if "config.json" in members and path.suffix.lower() == ".keras":
        raise _no_graph("keras", path)
    raise UsageError(f"{path} is a zip archive, and no model itself. Unpack it, or give {FORMATS}.")


def _kind_by_name(path: Path) -> str | None:
    name = path.name.lower()
    if name.endswith(".weights.h5"):
        return "keras weights"
    if name.endswith((".keras", ".h5", ".hdf5")):
        return "keras"
    if name.endswith(".safetensors") or name == "pytorch_model.bin":
        return "torch"
    if name.endswith((".index", ".meta")) or ".data-0" in name or name == "checkpoint":
        return "tensorflow"
    return None


def _kind_by_content(start: bytes) -> str | None:
    if start.startswith(PICKLES):
        return "torch"
    return "keras" if start.startswith(HDF5) else "tflite" if start[4:8] == b"TFL3" else None


def _no_graph(kind: str, path: Path) -> UsageError:
    return UsageError(f"{path} {NO_GRAPH[kind].format(path=str(path))}")
