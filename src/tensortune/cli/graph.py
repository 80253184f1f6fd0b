"""`tensortune graph`."""

import gc
import importlib.util
import os
from pathlib import Path

import click

from tensortune.cli.output import progress_line, write_report
from tensortune.core.errors import UsageError
from tensortune.core.findings import Level

PACKAGES = ("numpy", "google", "google.protobuf", "onnx", "networkx", "pygraphviz")
SUFFIXES = (".txt", ".json", ".dot", ".gv", ".svg", ".html", ".htm")
"""Of reports. Beside a model, any other file may be a part of it."""


@click.command()
@click.argument("model", type=click.Path(readable=False, path_type=Path))
@click.option(
    "--batch-size",
    "batch_sizes",
    type=click.IntRange(1, 2**31 - 1),
    multiple=True,
    metavar="N",
    help="The size of a free first axis. Repeat it to estimate memory for more.  [default: 1]",
)
@click.option(
    "--input",
    "specifications",
    multiple=True,
    metavar="NAME:SHAPE[:LOW..HIGH]",
    help="An input's shape and range, such as input_ids:batch,64:0..999. Repeatable.",
)
@click.option(
    "--inputs",
    "samples",
    type=click.Path(readable=False, path_type=Path),
    multiple=True,
    metavar="FILE.npz",
    help="Real inputs, by name. Of several files, the first that has an input gives it.",
)
@click.option(
    "--per-request",
    multiple=True,
    metavar="GLOB",
    help="Inputs that are equal for all items of a request. Repeatable.",
)
@click.option("--profile", is_flag=True, help="Also run the model on its runtime, and time it.")
@click.option(
    "--node",
    "nodes",
    multiple=True,
    metavar="NAME",
    help="Also say what this node needs, and what needs it. Repeatable.",
)
@click.option("--signature", metavar="NAME", help="A signature, or a PyTorch model's method.")
@click.option(
    "--format",
    type=click.Choice(["text", "json", "dot", "svg", "html"]),
    default="text",
    show_default=True,
    help="The form of the report.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Write the report to this file.  [default: standard output]",
)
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
    if not all(map(importlib.util.find_spec, PACKAGES)):
        raise UsageError("`graph` needs an extra. In tensortune's folder: pip install '.[graph]'")
    from tensortune.graph.explaining import explain
    from tensortune.graph.inputs import Given, parse_specifications, read_sample
    from tensortune.report.graph.formats import render

    output = None if str(output) == "-" else output
    if output:
        _refuse_to_overwrite(output, model)
    sample = {name: array for path in samples[::-1] for name, array in read_sample(path).items()}
    given = Given(None, parse_specifications(specifications), sample, signature=signature)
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
        report = list(render(format, explanation))  # A failure leaves an old report whole.
    write_report(report, output)
    if any(finding.level is Level.WARNING for finding in explanation.findings):
        raise click.exceptions.Exit(1)


def _refuse_to_overwrite(output: Path, model: Path) -> None:
    # Unlike `Path`'s, these functions raise nothing for a loop of links or too long a name.
    target, home = (Path(os.path.realpath(path)) for path in (output, model))
    is_beside = target.is_relative_to(home if os.path.isdir(home) else home.parent)
    is_report = output.suffix.lower() in SUFFIXES and output.name != "model.json"
    if os.path.isfile(target) and (target == home or (is_beside and not is_report)):
        raise UsageError(f"--output: {output} may be a part of the model. Choose another name.")
