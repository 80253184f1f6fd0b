"""The candidates for a TensorFlow.js graph model."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.browser.chromium import find_chromium
from tensortune.core.process.browser.graph_models import has_plan
from tensortune.core.process.browser.tensorflow_js import PACKAGE, VERSION, find_tensorflow_js
from tensortune.optimize.types import Artifact, Call, Options, Plan, Recipe

WEB = Path(__file__).with_name("web")
NAMES = ("encoded weights", "+ tuned kernels", "+ channel layout", "+ fusion", "+ fixed plan")
"""In the order of `pipeline.Measure`."""


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    find_chromium("Optimising a TensorFlow.js model")
    if has_plan(original.path):
        raise UsageError(
            f"{original.path} is a result of optimize. Give the model that it came from."
        )
    if options.per_request:
        raise UsageError("--per-request does not apply to a TensorFlow.js model.")
    _require_tuned_version(original.path)
    for measure, name in enumerate(NAMES, 1):
        call = Call(f"{__package__}.pipeline", "build", (original, measure))
        yield Recipe(name, "tfjs", call, takes_context=True)


def _require_tuned_version(model: Path) -> None:
    """With another, each candidate would fall back to the stock kernels."""
    library, series = find_tensorflow_js(model), VERSION.rpartition(".")[0]
    if library.manifest and library.manifest.is_file():
        version = json.loads(library.manifest.read_bytes())["version"]
        if not version.startswith(f"{series}."):
            raise UsageError(
                f"The tuned kernels need TensorFlow.js {series}, but the one {library.source} "
                f"is {version}. Run `npm install {PACKAGE}`, and try again."
            )


def complete(folder: Path, original: Artifact) -> None:
    """Add the loader, and a page that compares the tuned kernels with the stock ones."""
    shutil.copyfile(WEB / "loader.js", folder / "loader.js")
    page = shutil.copytree(WEB / "compare", folder / "compare", copy_function=shutil.copyfile)
    scripts = find_tensorflow_js(original.path).scripts
    (page / "tf.js").write_bytes(b"\n;".join(script.read_bytes() for script in scripts))
    inputs = {
        original.tensors[name]: {"dtype": spec.dtype, "shape": original.examples[0][name].shape}
        for name, spec in original.inputs.items()
    }
    (page / "inputs.json").write_text(json.dumps(inputs))


PLAN = Plan(("tfjs",), recipes, complete=complete)
