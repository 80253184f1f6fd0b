"""`tensortune run`."""

import os
from pathlib import Path

import click

from tensortune.cli.options import format_option, output_option
from tensortune.cli.output import (
    progress_line,
    require_writable,
    tell,
    write_report,
    write_to_standard_error,
)
from tensortune.core.errors import UsageError
from tensortune.core.results.check import Report


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("script", metavar="SCRIPT")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ARG]...")
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is a module, as with `python -m`.")
@click.option(
    "--python",
    metavar="PATH",
    help="The interpreter or virtual environment to use. It need not have tensortune.",
)
@format_option(["text", "json", "html"], "The form of the report. All but text need --output.")
@output_option("-o", default="standard error")
def run(
    script: str,
    arguments: tuple[str, ...],
    is_module: bool,
    python: str | None,
    format: str,
    output: Path | None,
) -> None:
    """Run a script unedited, and say which of its lines lost time.

    Options go before SCRIPT; all that follows it is the script's. The script keeps its standard
    streams and its exit status.
    """
    from tensortune.monitor.launcher import exit_like, interpreter
    from tensortune.monitor.run import watch
    from tensortune.report.run.formats import render

    _check_output(output, format)
    if not is_module:
        _check_script(script)
    flags = ["-m"] if is_module else ["--"] if script.startswith("-") else []
    report = watch(interpreter(python), [*flags, script, *arguments], _check)
    status = report.exit_code
    try:
        if output:
            write_report(render(format, report), output)
    except UsageError as error:
        tell(f"Error: {error}")
        output, status = None, status or 2
    if not output:
        write_to_standard_error(render("text", report))
    exit_like(status)


def _check_output(output: Path | None, format: str) -> None:
    """Refuse now what would otherwise fail after hours."""
    from tensortune.checker.engine.output_guard import refuse_to_overwrite

    if output is None:
        if format != "text":
            raise UsageError(f"--format {format} needs --output: the script has standard output.")
    elif str(output) == "-":
        raise UsageError("--output needs a file: the script has standard output.")
    else:
        require_writable(output)
        refuse_to_overwrite("output", output)


def _check_script(script: str) -> None:
    if not os.path.exists(script):
        is_name = all(part.isidentifier() for part in script.split(".")) and script[-3:] != ".py"
        hint = " For a module, use -m; leave out `python` itself." if is_name else ""
        raise UsageError(f"{script} does not exist.{hint}")
    if script.lower().endswith(".ipynb"):
        raise UsageError(f"{script} is a notebook. Export it as a script, and run that.")


def _check(files: list[str]) -> Report:
    """Run `check` with all rules and no baseline, which would hide what it foresaw."""
    from tensortune.checker.engine.run import check

    only_look = {"fix": False, "diff": False, "each": False, "write_baseline": None}
    with progress_line() as progress:
        return check(files, progress=progress, baseline="", select=[], ignore=[], **only_look)
