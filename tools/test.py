"""Install what the tests need into `.venv`, and run them. Other arguments go to pytest."""

import argparse
import os
import sys

import environment
import externals

QUICK = "not framework and not browser and not schema"
IN_PARALLEL = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]
"""For a whole run. A file's tests stay together, as they share exported models."""
FRAMEWORKS = ["tensorflow", "torch", "optimize", "huggingface"]


def from_any_folder(argument: str) -> str:
    """Keep a test's path valid, as pytest runs in the checkout's root."""
    path, separator, name = argument.partition("::")
    if os.path.exists(path) and (path.endswith(".py") or os.sep in path or "/" in path):
        return os.path.abspath(path) + separator + name
    return argument


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--quick",
        action="store_true",
        help="leave out the tests that need a framework, a browser or npm",
    )
    options, others = parser.parse_known_args()
    environment.prepare("dev", *([] if options.quick else FRAMEWORKS))
    if not options.quick:
        externals.prepare(environment.VENV)
    if options.quick or others:
        selection = ["-m", QUICK] if options.quick else []
        return environment.run("pytest", *selection, *map(from_any_folder, others or IN_PARALLEL))
    status = environment.run("pytest", "-m", "not alone", *IN_PARALLEL)
    return environment.run("pytest", "-m", "alone") or status


if __name__ == "__main__":
    sys.exit(main())
