"""Make and update the checkout's `.venv`.

This runs before anything is installed, and old Pythons must parse it to be told that they are old.
"""

import os
import subprocess
import sys

OLDEST_PYTHON = (3, 11)
ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, *(["Scripts", "python.exe"] if os.name == "nt" else ["bin", "python"]))
INSTALLED = os.path.join(VENV, "installed")
"""Holds, for each set of extras that is installed, the requirements that it came from."""
CONSTRAINTS = os.path.join("tools", "constraints.txt")


def prepare(*extras: str) -> None:
    """Install the checkout with these extras, unless that is done already."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            "tensortune needs Python 3.11 or later, and this is " + sys.version.split()[0] + ". "
            "Run the same command with a newer one, such as python3.11."
        )
    if not _works([PYTHON, "-c", ""]):
        _create()
    requirement = "." + ("[" + ",".join(extras) + "]" if extras else "")
    record = os.path.join(INSTALLED, "-".join(extras) or "base")
    # An editable install names the checkout's path, so a checkout that moved needs another.
    sources = [os.path.join(ROOT, name) for name in ("pyproject.toml", CONSTRAINTS)]
    wanted = os.fsencode(ROOT) + b"".join(map(_contents, sources))
    if _contents(record) == wanted:
        return
    print("Installing tensortune" + requirement[1:] + " into " + VENV, file=sys.stderr, flush=True)
    if not _works([PYTHON, "-c", "import pip"]):  # Other tools make environments without it.
        run("ensurepip")
    options = ["--quiet", "--disable-pip-version-check", "--constraint", CONSTRAINTS]
    if run("pip", "install", *options, "--editable", requirement):
        sys.exit("The installation failed; pip's message above says why.")
    os.makedirs(INSTALLED, exist_ok=True)
    with open(record, "wb") as file:
        file.write(wanted)


def run(module: str, *arguments: str) -> int:
    """Run a module of the environment in the checkout's root, and return its exit status."""
    try:
        return subprocess.call([PYTHON, "-m", module, *arguments], cwd=ROOT)
    except KeyboardInterrupt:
        sys.exit(130)


def _create() -> None:
    if not _works([sys.executable, "-c", "import ensurepip, venv"]):
        sys.exit(
            "This Python cannot make virtual environments: `venv` or `ensurepip` is missing. "
            "On Debian and Ubuntu, install the package python3-venv."
        )
    print("Creating " + VENV, file=sys.stderr, flush=True)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", VENV]):
        sys.exit("Could not create " + VENV + "; the message above says why.")


def _works(command: "list[str]") -> bool:
    try:
        return subprocess.call(command, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def _contents(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""
