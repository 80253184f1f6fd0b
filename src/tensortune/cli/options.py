"""The options that several commands have."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def format_option(choices: Sequence[str], help: str = "The form of the report.") -> Decorator:
    formats = click.Choice(choices)
    return click.option("--format", type=formats, default="text", show_default=True, help=help)


def output_option(*short_flags: str, default: str = "standard output") -> Decorator:
    file = click.Path(dir_okay=False, readable=False, path_type=Path)
    help = f"Write the report to this file.  [default: {default}]"
    return click.option("--output", *short_flags, type=file, help=help)


def option_group(*options: Decorator) -> Decorator:
    """Combine options into one decorator, which lists them in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
