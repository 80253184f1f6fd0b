"""What the commands that take a model share."""

import importlib.util
import os
from pathlib import Path

import click

from tensortune.cli.options import Decorator, option_group
from tensortune.cli.output import require_writable
from tensortune.core.errors import UsageError
from tensortune.core.files import real_path

MODEL = click.Path(readable=False, path_type=Path)
PACKAGES = ("numpy", "ml_dtypes", "google", "google.protobuf", "onnx", "networkx", "pygraphviz")
SUFFIXES = (".txt", ".json", ".dot", ".gv", ".svg", ".html", ".htm")
"""Of reports. Beside a model, any other file may be a part of it."""


def input_options(batch_size: str, samples: str) -> Decorator:
    """Declare the options for a model's inputs, given the help of those whose meaning differs."""
    return option_group(
        click.option(
            "--batch-size",
            "batch_sizes",
            type=click.IntRange(1, 2**31 - 1),
            multiple=True,
            metavar="N",
            help=batch_size,
        ),
        click.option(
            "--input",
            "specifications",
            multiple=True,
            metavar="NAME:SHAPE[:LOW..HIGH]",
            help="An input's shape and range, such as input_ids:batch,64:0..999. Repeatable.",
        ),
        click.option(
            "--inputs", "samples", type=MODEL, multiple=True, metavar="FILE.npz", help=samples
        ),
        click.option(
            "--per-request",
            multiple=True,
            metavar="GLOB",
            help="Inputs that are equal for all items of a request. Repeatable.",
        ),
        click.option(
            "--signature", metavar="NAME", help="A signature, or a PyTorch model's method."
        ),
    )


def require_extra(extra: str) -> None:
    """Refuse to go on unless the packages of this extra are installed."""
    packages = (*PACKAGES, "psutil") if extra == "optimize" else PACKAGES
    if not all(map(importlib.util.find_spec, packages)):
        install = f"pip install '.[{extra}]'"
        raise UsageError(f"This command needs an extra. In tensortune's folder: {install}")


def check_output(output: Path | None, *models: Path, made: Path | None = None) -> Path | None:
    """Return the report's file, or None for standard output.

    What would fail in the end, or harm a model, is refused now. `made` is a folder yet to come.
    """
    if output is None or str(output) == "-":
        return None
    target, coming = real_path(output), made and real_path(made)
    require_writable(output, coming)
    paths = [real_path(model) for model in models]
    folders = [path if os.path.isdir(path) else path.parent for path in paths]
    is_beside = os.path.isfile(target) and any(map(target.is_relative_to, folders))
    is_report = output.suffix.lower() in SUFFIXES and output.name != "model.json"
    if target in (*paths, coming) or ((is_beside or target.parent == coming) and not is_report):
        raise UsageError(f"--output: {output} may be a part of the model. Choose another name.")
    return output
