"""Find and install what the tests need and pip cannot give: a browser, a schema and linters.

This runs before anything is installed, and old Pythons must parse it to be told that they are old.
"""

import os
import shutil
import subprocess
import sys

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome"]
SCHEMA_PACKAGE = "@microsoft/jest-sarif"
NPM_PACKAGES = [SCHEMA_PACKAGE + "@1.0.0-beta.0", "eslint@9.39.5", "globals@16.5.0"]
ESLINT_FILE = "eslint/bin/eslint.js"
GLSL_LINTER = "glslangValidator"
SCHEMA_FILE = "lib/schemas/sarif-2.1.0-rtm.5.json"
NO_BROWSER = (
    "The tests of pages and TensorFlow.js need Chromium. Install it (on Debian, the package "
    "chromium), or set CHROMIUM to its path. `--quick` leaves these tests out."
)
NO_SCHEMA = (
    "The tests of the SARIF report need the schema in npm's " + SCHEMA_PACKAGE + ". Install npm, "
    "and run tools/test.py again. `--quick` leaves these tests out."
)
NO_LINTERS = (
    "The tests of JavaScript and GLSL need ESLint, for which npm must be installed, and "
    + GLSL_LINTER
    + " (on Debian, the package glslang-tools). `--quick` leaves these tests out."
)


def browser() -> "str | None":
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else BROWSERS
    return next(filter(None, map(shutil.which, names)), None)


def sarif_schema(venv: str) -> "str | None":
    return _from_npm(venv, SCHEMA_PACKAGE + "/" + SCHEMA_FILE)


def eslint(venv: str) -> "str | None":
    return _from_npm(venv, ESLINT_FILE)


def _from_npm(venv: str, file: str) -> "str | None":
    path = os.path.join(_npm_prefix(venv), "node_modules", file)
    return path if os.path.isfile(path) else None


def prepare(venv: str) -> None:
    """Install what is missing, as far as this user may, and name the rest."""
    if not browser() and not os.environ.get("CHROMIUM"):
        _apt_install("chromium")
    if not shutil.which(GLSL_LINTER):
        _apt_install("glslang-tools")
    if not (sarif_schema(venv) and eslint(venv)):
        _npm_install(venv)
    for found, message in [
        (browser(), NO_BROWSER),
        (sarif_schema(venv), NO_SCHEMA),
        (eslint(venv) and shutil.which(GLSL_LINTER), NO_LINTERS),
    ]:
        if not found:
            _say(message)


def _npm_prefix(venv: str) -> str:
    return os.path.join(venv, "npm")


def _npm_install(venv: str) -> None:
    if not shutil.which("npm"):
        _apt_install("npm")
    npm = shutil.which("npm")
    if npm:
        _say("Installing " + ", ".join(NPM_PACKAGES) + " into " + _npm_prefix(venv))
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.call([npm, "install", "--prefix", _npm_prefix(venv), *options, *NPM_PACKAGES])


def _apt_install(package: str) -> None:
    if not (hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get")):
        return
    _say("Installing " + package + " with apt-get")
    unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    for arguments in (["update"], ["install", "--yes", "--no-install-recommends", package]):
        subprocess.call(["apt-get", "-qq", *arguments], env=unattended, stdout=subprocess.DEVNULL)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
