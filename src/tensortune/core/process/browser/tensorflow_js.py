"""Find the user's TensorFlow.js, or install the pinned release into the cache."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tensortune.core.cache_folder import cache_folder
from tensortune.core.errors import UsageError
from tensortune.core.files import replace_file, shown_path

VERSION = "4.22.0"
PACKAGE = f"@tensorflow/tfjs@{VERSION}"
WHOLE = ["tfjs/dist/tf.min.js"]
PARTS = [f"tfjs-{part}/dist/tf-{part}.min.js" for part in ("core", "converter", "backend-webgl")]
SCOPE = Path("node_modules", "@tensorflow")
TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Library:
    """A copy of TensorFlow.js."""

    scripts: list[Path]
    """In the order in which a page loads them."""
    source: str
    """Words for the user on where they come from."""
    manifest: Path | None = None
    """The `package.json` of the user's own copy."""


def find_tensorflow_js(model: Path) -> Library:
    """Look where Node.js would, from the working folder and then the model's; else install it."""
    for start in (Path.cwd(), model.absolute().parent):
        for folder in (start, *start.parents):
            for names in (WHOLE, PARTS):
                scripts = [folder / SCOPE / name for name in names]
                if all(map(os.path.isfile, scripts)):
                    source = f"from {shown_path(folder / SCOPE.parent)}"
                    return Library(scripts, source, scripts[0].parents[1] / "package.json")
    cache = cache_folder()
    script = Path(cache, f"tfjs-{VERSION}.min.js")
    if not os.path.isfile(script):
        _install(script)
    return Library([script], f"installed with npm into {cache}")


def _install(script: Path) -> None:
    """Fetch the package, and keep only the browser's bundle: 1.5 MB of some 280."""
    advice = f"Run `npm install {PACKAGE}` in this folder."
    if not (npm := shutil.which("npm")):
        raise UsageError(
            "TensorFlow.js is in no node_modules folder here, and there is no npm to install it. "
            "Install Node.js with npm, and try again."
        )
    with tempfile.TemporaryDirectory() as folder:
        flags = "--ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error"
        command = [npm, "install", "--prefix", folder, *flags.split(), PACKAGE]
        try:
            subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT_SECONDS)
            script.parent.mkdir(parents=True, exist_ok=True)
            replace_file(script, [Path(folder, SCOPE, *WHOLE).read_bytes()])
        except subprocess.CalledProcessError as error:
            cause = "; ".join(error.stderr.decode(errors="replace").splitlines()[:2])
            raise UsageError(f"npm could not install {PACKAGE}: {cause}. {advice}") from error
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UsageError(f"Cannot install {script}: {error}. {advice}") from error
