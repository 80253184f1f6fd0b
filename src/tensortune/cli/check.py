"""`tensortune check`."""

import atexit
import gc
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tensortune.cli.options import Decorator, format_option
from tensortune.cli.output import progress_line, tell, write_diffs, write_report
from tensortune.core.options import FAILING_LEVELS, FORMATS, LEVELS
from tensortune.core.results.check import Report

FILE = click.Path(dir_okay=False, readable=False, allow_dash=True)


def listing(flag: str, metavar: str, help: str) -> Decorator:
    """Declare a repeatable option whose values are joined by commas."""

    def joined(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> str:
        return ",".join(given)

    return click.option(flag, multiple=True, callback=joined, metavar=metavar, help=help)


@click.command()
@click.argument(
    "paths", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="[PATH]..."
)
@click.option(
    "--level",
    type=click.Choice(list(LEVELS)),
    default="note",
    show_default=True,
    help="The lowest level to show; `all` adds dismissed findings, with the reason.",
)
@click.option(
    "--fail-on",
    type=click.Choice(FAILING_LEVELS),
    default="warning",
    show_default=True,
    help="The lowest level that gives exit status 1, if it is shown.",
)
@listing(
    "--select", "RULES", "Run only these rules: codes, names or prefixes, separated by commas."
)
@listing("--ignore", "RULES", "Leave out these rules.")
@listing("--exclude", "PATTERNS", "Do not read files that match these .gitignore patterns.")
@click.option(
    "--tensorflow-version",
    metavar="VERSION",
    help="The release that the code runs on.  [default: what the project shows]",
)
@click.option("--fix/--no-fix", help="Apply the safe fixes, and report what remains.")
@click.option(
    "--unsafe-fixes/--no-unsafe-fixes",
    help="With --fix or --diff, also take the fixes that may change results.",
)
@click.option("--diff", is_flag=True, help="Show the fixes and change nothing; status 1 if any.")
@click.option("--baseline", type=FILE, help="Leave out the findings that this file records.")
@click.option("--write-baseline", type=FILE, help="Record the present findings in this file.")
@click.option("--each", is_flag=True, help="Check each subfolder of PATH as a project of its own.")
@format_option(FORMATS)
@click.option(
    "--output", "-o", type=FILE, help="Write the report to this file; - is standard output."
)
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    metavar="N",
    help="Worker processes.  [default: all cores]",
)
@click.option("--no-cache", is_flag=True, help="Read and write no cache.")
@click.pass_context
def check(ctx: click.Context, /, paths: tuple[Path, ...], **options: Any) -> None:
    """Find and fix performance problems in source code and notebooks, without running them.

    The whole project around each PATH is analysed, and the findings within PATH are shown.
    A file's settings are the nearest [tool.tensortune] table in a pyproject.toml above it.
    Each flag replaces its setting in every table.
    Exit status: 0 clean, 1 warnings found, 2 wrong usage or a failure.
    """
    from tensortune.checker.engine.run import CheckRun
    from tensortune.report.check.formats import render
    from tensortune.report.check.messages import fix_hints, limits_hint, skips_elsewhere

    # The process ends with the report, so collecting the analysis would only delay the exit.
    gc.disable()
    atexit.register(gc.freeze)
    typed = [
        name for name in options if ctx.get_parameter_source(name) is not ParameterSource.DEFAULT
    ]
    run = CheckRun(paths or [Path()], {name: options[name] for name in typed})
    settings = run.settings
    run.check_outputs()
    if settings.each:
        gc.enable()
    with progress_line(also_in_logs=settings.each) as progress:
        report = run.report(progress)
    if settings.diff:
        write_diffs(report.diffs, settings.output)
        tell(*(f"{skip.path}: {skip.reason}" for skip in report.skipped if not skip.elsewhere))
        tell(*skips_elsewhere(report), *limits_hint(report))
        tell(f"Would apply {report.fixed} {'fix' if report.fixed == 1 else 'fixes'}.")
    else:
        write_report(render(settings.format, report, report.lowest), settings.output)
    shows_summary = settings.format in ("text", "concise") and not settings.output
    if settings.diff or ((settings.fix or report.fixed) and not shows_summary):
        tell(*fix_hints(report, report.lowest))
    tell(*report.notices, *report.failures)
    raise SystemExit(_status(report, settings.diff))


def _status(report: Report, is_diff: bool) -> int:
    if report.projects and all(project.error for project in report.projects):
        return 2
    if report.failures or any(skip.is_error for skip in report.skipped):
        return 2
    return int(any(report.diffs) if is_diff else report.fails)
