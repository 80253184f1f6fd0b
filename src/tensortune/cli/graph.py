"""`tensortune graph`."""

import gc
from pathlib import Path

import click

from tensortune.cli.models import MODEL, check_output, input_options, require_extra
from tensortune.cli.options import format_option, output_option
from tensortune.cli.output import progress_line, write_report
from tensortune.core.results.check import Level


@click.command()
@click.argument("model", type=MODEL)
@input_options(
    batch_size="The size of a free first axis. Repeat it to estimate memory for more.  "
    "[default: 1]",
    samples="Real inputs, by name. Of several files, the first that has an input gives it.",
)
@click.option("--profile", is_flag=True, help="Also run the model on its runtime, and time it.")
@click.option(
    "--node",
    "nodes",
    multiple=True,
    metavar="NAME",
    help="Also say what this node needs, and what needs it. Repeatable.",
)
@format_option(["text", "json", "dot", "svg", "html"])
@output_option("-o")
def graph(
    model: Path,
    batch_sizes: tuple[int, ...],
    specifications: tuple[str, ...],
    samples: tuple[Path, ...],
    per_request: tuple[str, ...],
    profile: bool,
    nodes: tuple[str, ...],
    signature: str | None,
    format: str,
    output: Path | None,
) -> None:
    """Explain an exported model: where its time and memory go, and what could be spared.

    MODEL is a SavedModel, a frozen graph, an .onnx, TorchScript or .pt2 file, or the model.json of
    a TensorFlow.js graph model.
    """
    require_extra("graph")
    from tensortune.graph.analyze import explain
    from tensortune.graph.inputs import InputOptions, parse_specifications, read_sample
    from tensortune.report.graph.formats import render

    output = check_output(output, model)
    sample = {name: array for path in samples[::-1] for name, array in read_sample(path).items()}
    given = InputOptions(None, parse_specifications(specifications), sample, signature=signature)
    gc.disable()  # A graph is many objects and no garbage.
    with progress_line() as progress:
        progress(f"{'Profiling' if profile else 'Reading'} {model}")
        explanation = explain(
            model,
            given,
            batch_sizes=batch_sizes,
            per_request=per_request,
            nodes=nodes,
            is_profiled=profile,
        )
        report = list(render(format, explanation))
    write_report(report, output)
    if any(finding.level is Level.WARNING for finding in explanation.findings):
        raise click.exceptions.Exit(1)
