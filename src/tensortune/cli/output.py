"""Write reports and progress."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from tensortune.core.errors import UsageError


def write_report(text: str, output: Path | None) -> None:
    if output is None:
        _print(text)
        return
    try:
        output.write_text(click.unstyle(text), encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"Cannot write {output}: {error.strerror}.") from error


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    try:
        click.echo(text, sys.stdout, nl=False, color=False if is_plain else None)
    except OSError as error:
        # Python flushes again at exit, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
            raise UsageError(f"Cannot write the report: {error.strerror}.") from error


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Give a function that overwrites one line of standard error, if that is a terminal."""
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def show(message: str) -> None:
        if is_terminal:
            click.echo(f"\r\x1b[K{message}", nl=False, err=True)

    try:
        yield show
    finally:
        show("")
