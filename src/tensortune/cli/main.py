"""The `tensortune` command."""

import os
import traceback
from typing import Any

import click

from tensortune import __version__
from tensortune.cli.check import check
from tensortune.cli.graph import graph
from tensortune.cli.optimize import compare, optimize
from tensortune.cli.rule import rule
from tensortune.cli.run import run
from tensortune.core import debug
from tensortune.core.errors import UsageError
from tensortune.report.printable import printable


class Failure(click.ClickException):
    """An error that is shown as one message, with exit status 2."""

    exit_code = 2


def _start_debugging(ctx: click.Context, option: click.Parameter, is_given: bool) -> None:
    if is_given and not debug.is_debugging():
        os.environ[debug.VARIABLE] = "1"
        ctx.find_root().call_on_close(lambda: os.environ.pop(debug.VARIABLE))


debug_option = click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    callback=_start_debugging,
    help="Show tracebacks and the output of child processes, and read no cache.",
)


class Commands(click.Group):
    """The group of commands. It keeps status 1 for findings: every other failure gives 2."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in their order of use. Click would sort them and cut their help."""
        rows = [(name, each.get_short_help_str(200)) for name, each in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            debug.print_traceback()
            raise Failure(printable(str(error))) from error
        except KeyboardInterrupt:
            ctx.exit(130)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            traceback.print_exc()
            raise Failure("tensortune failed; the traceback above shows where.") from error


@click.group(
    cls=Commands,
    commands=[debug_option(each) for each in (check, run, graph, optimize, compare, rule)],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@debug_option
@click.version_option(__version__, message="tensortune %(version)s")
def main() -> None:
    """Find, fix and measure performance problems in deep-learning programs."""
