"""What the commands that take a model share."""

import importlib.util
import os
from collections.abc import Callable
from pathlib import Path

import click

from tensortune.cli.output import require_writable
from tensortune.core.errors import UsageError
from tensortune.core.files import real_path

Command = Callable[..., None]
MODEL = click.Path(readable=False, path_type=Path)
PACKAGES = ("numpy", "ml_dtypes", "google", "google.protobuf", "onnx", "networkx", "pygraphviz")
SUFFIXES = (".txt", ".json", ".dot", ".gv", ".svg", ".html", ".htm")
"""Of reports. Beside a model, any other file may be a part of it."""


def input_options(batch_size: str, samples: str) -> Callable[[Command], Command]:
    """Take the help of the options whose meaning differs."""
    options = [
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
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def require_extra(extra: str) -> None:
    if not all(map(importlib.util.find_spec, PACKAGES + ("psutil",) * (extra == "optimize"))):
        install = f"pip install '.[{extra}]'"
        raise UsageError(f"This command needs an extra. In tensortune's folder: {install}")


def check_output(output: Path | None, *models: Path, made: Path | None = None) -> Path | None:
    """Refuse now what would fail in the end, or harm a model. `made` is a folder yet to come."""
    if output is None or str(output) == "-":
        return None
    target, coming = real_path(output), made and real_path(made)
    require_writable(output, coming)
    homes = [real_path(model) for model in models]
    folders = [home if os.path.isdir(home) else home.parent for home in homes]
    is_beside = os.path.isfile(target) and any(map(target.is_relative_to, folders))
    is_report = output.suffix.lower() in SUFFIXES and output.name != "model.json"
    if target in (*homes, coming) or ((is_beside or target.parent == coming) and not is_report):
        raise UsageError(f"--output: {output} may be a part of the model. Choose another name.")
    return output
