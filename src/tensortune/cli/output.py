"""Write reports and progress."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from tensortune.core.errors import UsageError
from tensortune.core.files import real_path, write_output
from tensortune.report.printable import printable

CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0e-\x1f\x7f]")
"""What a terminal would obey, of the bytes that a patch can do without."""
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def write_report(pieces: Iterable[str], output: Path | None) -> None:
    """Write to a file, without colours, or else to standard output."""
    if output is None:
        _print(pieces)
    else:
        write_output(output, (click.unstyle(p).encode(errors="backslashreplace") for p in pieces))


def require_writable(output: Path, coming: Path | None = None) -> None:
    """Refuse now what would fail in the end. `coming` is the real path of a folder yet to come."""
    target = real_path(output)
    if not os.path.isdir(target.parent) and target.parent != coming:
        raise UsageError(f"Cannot write {output}: there is no folder {output.parent}.")
    if not os.access(next(filter(os.path.exists, (output, *target.parents))), os.W_OK):
        raise UsageError(f"Cannot write {output}: Permission denied.")


def write_to_standard_error(pieces: Iterable[str]) -> None:
    """Write a report, and ignore errors: after a hang-up there is nobody left to tell."""
    with contextlib.suppress(OSError):
        click.echo("".join(pieces), err=True, nl=False, color=_colour())


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else None


def write_diffs(diffs: Iterable[bytes], output: Path | None) -> None:
    """Write patches in each file's own encoding and line ends, unless a person reads them."""
    if output:
        write_output(output, diffs)
    elif sys.stdout.isatty():
        rows = (row.decode(errors="replace") for diff in diffs for row in diff.splitlines())
        _print(click.style(printable(row), fg=DIFF_COLOURS.get(row[:1])) + "\n" for row in rows)
    else:
        _print(CONTROLS.sub(lambda found: b"\\x%02x" % found[0][0], diff) for diff in diffs)


def tell(*messages: str) -> None:
    """Write each message as a line of standard error."""
    for message in messages:
        click.echo(printable(message), err=True)


def _print(pieces: Iterable[str] | Iterable[bytes]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        for piece in pieces:
            click.echo(piece, sys.stdout, nl=False, color=_colour())
    except OSError as error:
        # Python flushes again at exit, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
            raise UsageError(f"Cannot write the report: {error.strerror}.") from error


@contextlib.contextmanager
def progress_line(*, also_in_logs: bool = False) -> Iterator[Callable[[str], None]]:
    """Give a function that overwrites one line of standard error, if that is a terminal."""
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def show(message: str) -> None:
        if is_terminal:
            click.echo(f"\r\x1b[K{printable(message)[:79]}", nl=False, err=True)
        elif also_in_logs and message:
            tell(message)

    try:
        yield show
    finally:
        show("")
