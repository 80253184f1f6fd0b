"""Hand a TensorFlow.js graph model and its inputs to a page. `models.js` is its other half."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.core.process.browser.tensorflow_js import Library

DTYPES = {"f": "float32", "i": "int32", "u": "int32", "b": "bool"}
"""By NumPy's kinds. TensorFlow.js has no wider or narrower numbers."""
SOFTWARE = re.compile("SwiftShader|llvmpipe|softpipe|Software|Basic Render")
Files = dict[str, Path | bytes]


def has_plan(path: Path) -> bool:
    """Whether it is a result of `optimize`, for its loader to run."""
    return "tensortune" in (json.loads(path.read_bytes()).get("userDefinedMetadata") or ())


def model_files(path: Path) -> dict[str, Path]:
    """Return `model.json` and its weight shards, by the names that the page asks for.

    The reader has refused shards that are missing, or lie outside the folder.
    """
    groups = json.loads(path.read_bytes()).get("weightsManifest") or ()
    shards = {f"weights/{name}": path.parent / name for group in groups for name in group["paths"]}
    return {"model.json": path, **shards}


def feed(name: str, array: np.ndarray[Any, Any], files: Files) -> dict[str, Any]:
    """Describe an input, and add its values to the files."""
    described = {"name": name, "shape": array.shape}
    if array.dtype.kind in "SUO":
        texts = [list(each if isinstance(each, bytes) else each.encode()) for each in array.flat]
        return described | {"dtype": "string", "texts": texts}
    dtype = DTYPES.get(array.dtype.kind)
    if dtype is None or (dtype == "int32" and not np.array_equal(array, array.astype(dtype))):
        raise UsageError(f"TensorFlow.js cannot hold the {array.dtype} values of input {name}.")
    file = f"feeds/{len(files)}"
    files[file] = array.astype(dtype).tobytes()
    return described | {"dtype": dtype, "file": file}


def runtime_of(about: dict[str, Any], library: Library) -> str:
    """Describe the library, browser and renderer that a page reported, for the user."""
    device = f"WebGL ({about['renderer']})"
    if software := SOFTWARE.search(about["renderer"]):
        device = f"software WebGL ({software[0]}), which does not predict a GPU"
    where = f"Chromium {about['browser']} on {device}"
    return f"TensorFlow.js {about['version']} ({library.source}) in {where}"
