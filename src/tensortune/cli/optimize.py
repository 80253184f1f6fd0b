"""`tensortune optimize` and `tensortune compare`."""

import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tensortune.cli.models import MODEL, check_output, input_options, require_extra
from tensortune.cli.options import format_option, option_group, output_option
from tensortune.cli.output import progress_line, write_report
from tensortune.core.errors import UsageError
from tensortune.core.process.signals import handle_signals

if TYPE_CHECKING:
    from tensortune.optimize.types import Options

measuring_options = option_group(
    input_options(
        batch_size="A batch size to time. Repeatable.  [default: those of --inputs, else 1 and 16; "
        "with --per-request, 64 and 512]",
        samples="Real inputs, by name, to verify and time on. Repeatable.",
    ),
    click.option(
        "--threads",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="How many threads a model may use.  [default: its runtime's choice]",
    ),
    click.option(
        "--objective",
        type=click.Choice(["latency", "throughput"]),
        help="Also choose the batch size, threads and copies for this, under load.",
    ),
    click.option(
        "--latency-budget",
        type=click.FloatRange(0, 3_600_000, min_open=True),
        metavar="MS",
        help="The most milliseconds that 99% of calls may take. By default, for throughput.",
    ),
    click.option(
        "--device",
        type=click.Choice(["cpu", "cuda"]),
        default="cpu",
        show_default=True,
        help="`cuda` tries an NVIDIA GPU too. Its paths are untried on a real GPU.",
    ),
    click.option(
        "--tolerance",
        type=click.FloatRange(0),
        metavar="X",
        help="The largest difference allowed.  [default: by the scale of each row and channel]",
    ),
    click.option(
        "--precision",
        type=click.Choice(["fp32", "fp16", "int8"]),
        default="fp32",
        show_default=True,
        help="The lowest precision allowed. Below fp32, --agreement decides.",
    ),
    click.option(
        "--agreement",
        type=click.FloatRange(0, 1),
        metavar="X",
        help="What lower precision must keep.  [default: 0.95 of top classes, or a cosine of 0.98]",
    ),
    format_option(["text", "json", "html"]),
    output_option(),
)


class Targets(click.Choice):  # type: ignore[type-arg]
    """The choices of `--target`, which are looked up only when they are needed."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from tensortune.optimize.runtimes.registry import RUNTIMES

        return ("auto", *(name for name, runtime in RUNTIMES.items() if runtime.is_target))


@click.command()
@click.argument("model", type=MODEL)
@click.option(
    "-o",
    "folder",
    type=MODEL,
    required=True,
    metavar="FOLDER",
    help="A new or empty folder for the model and its reports.",
)
@click.option(
    "--target",
    type=Targets(),
    default="auto",
    show_default=True,
    help="The runtime. `auto` takes the fastest that verifies.",
)
@click.option(
    "--unpack-examples",
    "unpacks_examples",
    is_flag=True,
    help="A model that parses tf.Example takes its features as named tensors instead.",
)
@click.option(
    "--compile",
    "compiles",
    is_flag=True,
    help="Time torch.compile too, for a model given as code. It takes minutes.",
)
@click.option(
    "--triton",
    is_flag=True,
    help="Also write a model repository for Triton Inference Server, in FOLDER/triton.",
)
@measuring_options
def optimize(model: Path, folder: Path, format: str, output: Path | None, **options: Any) -> None:
    """Write a faster model that a stock runtime loads, verified against the original.

    MODEL is a SavedModel, a frozen graph, an .onnx, .pt or .pt2 file, a TensorFlow.js model.json,
    hf:NAME for a Hugging Face name or folder, or file.py:function, which returns a PyTorch module
    and perhaps its example inputs. Where nothing is faster, the original is kept.
    """
    require_extra("optimize")
    from tensortune.optimize.optimize import optimize as optimize_model
    from tensortune.report.optimize.formats import files_beside_model, render

    output = check_output(output, model, made=folder)
    with _progress() as progress:
        result = optimize_model(
            model, folder, _parse_options(**options), files_beside_model, progress
        )
    write_report(render(format, result), output)
    if result.chosen is None:
        raise UsageError(f"No candidate could be verified, so {folder} was not written.")


@click.command()
@click.argument("first", type=MODEL, metavar="MODEL")
@click.argument("second", type=MODEL, metavar="MODEL")
@click.option(
    "--only-output",
    "only_outputs",
    multiple=True,
    metavar="NAME",
    help="Compare this output of the first model, and not the others. Repeatable.",
)
@measuring_options
def compare(first: Path, second: Path, format: str, output: Path | None, **options: Any) -> None:
    """Verify and time two models on this machine.

    The status is 1 if their outputs differ, and 2 if that cannot be told. Each is in any
    of the forms that `tensortune optimize` takes.
    """
    require_extra("optimize")
    from tensortune.core.results.optimize import Status
    from tensortune.optimize.compare import compare as compare_models
    from tensortune.report.optimize.formats import render

    output = check_output(output, first, second)
    with _progress() as progress:
        result = compare_models(first, second, _parse_options(**options), progress)
    write_report(render(format, result), output)
    if result.trials[1].status is Status.UNVERIFIED:
        raise UsageError(f"Not verified: {result.trials[1].reason}")
    if result.trials[1].status is not Status.VERIFIED:
        raise click.exceptions.Exit(1)


def _parse_options(
    specifications: tuple[str, ...], signature: str | None, **options: Any
) -> "Options":
    from tensortune.graph.inputs import InputOptions, parse_specifications
    from tensortune.optimize.types import Options

    for name in ("tolerance", "agreement", "latency_budget"):
        if not math.isfinite(options[name] or 0):
            raise UsageError(f"--{name.replace('_', '-')} must be a finite number.")
    if options["agreement"] is not None and options["precision"] == "fp32":
        raise UsageError("--agreement applies to lower precision. Add --precision.")
    given = InputOptions(specifications=parse_specifications(specifications), signature=signature)
    return Options(given, **options)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Show progress, and meanwhile let termination tidy up as Ctrl-C does."""
    with (
        handle_signals(["SIGTERM", "SIGHUP"], signal.default_int_handler),
        progress_line(also_in_logs=True) as progress,
    ):
        yield progress
