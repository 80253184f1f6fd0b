"""Time `tensortune graph` against importing TensorFlow, and on ten times the nodes.

Exits with 1 if a target is missed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tensortune.graph.formats.tf.schemas import message

MAX_GROWTH = 12
NODES_PER_LAYER = 5
EXPORTER = Path(__file__).parents[1] / "models" / "wide_deep.py"
GRAPH = [sys.executable, "-m", "tensortune", "graph"]


def layers(nodes: int) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name, operator and inputs of residual layers, which have something to find."""
    last = "x"
    for n in range(nodes // NODES_PER_LAYER):
        block = f"stage{n // 100}/layer{n}"
        yield f"{block}/dense", "MatMul", [last, "w"]
        yield f"{block}/twin", "MatMul", [last, "w"]
        yield f"{block}/relu", "Relu", [f"{block}/dense"]
        yield f"{block}/sum", "Add", [f"{block}/relu", f"{block}/twin"]
        yield f"{block}/out", "Add", [f"{block}/sum", last]
        last = f"{block}/out"


def write_onnx(path: Path, count: int) -> None:
    nodes = [helper.make_node(op, inputs, [name], name) for name, op, inputs in layers(count)]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 8])
    y = helper.make_tensor_value_info(nodes[-1].name, TensorProto.FLOAT, None)
    weight = numpy_helper.from_array(np.eye(8, dtype="f4"), "w")
    onnx.save(helper.make_model(helper.make_graph(nodes, "main", [x], [y], [weight])), path)


def write_frozen(path: Path, count: int) -> None:
    graph = message("GraphDef")
    x, weight = graph.node.add(name="x", op="Placeholder"), graph.node.add(name="w", op="Const")
    tensor = weight.attr["value"].tensor
    x.attr["dtype"].type = weight.attr["dtype"].type = tensor.dtype = 1
    for shape, rows in ((x.attr["shape"].shape, -1), (tensor.tensor_shape, 8)):
        shape.dim.add(size=rows)
        shape.dim.add(size=8)
    for name, op, inputs in layers(count):
        graph.node.add(name=name, op=op, input=inputs).attr["T"].type = 1
    path.write_bytes(graph.SerializeToString())


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode > 1 or "Traceback" in process.stderr:
        sys.exit(f"{' '.join(command)} failed:\n{process.stderr}")
    return time.perf_counter() - start


def is_within(title: str, first: list[str], second: list[str], most: float, rounds: int) -> bool:
    pairs = [(seconds_of(first), seconds_of(second)) for _ in range(rounds)]
    ratio, (one, other) = median(a / b for a, b in pairs), map(median, zip(*pairs, strict=True))
    verdict = "ok" if ratio <= most else "missed"
    print(f"{title:<48} {one:5.2f} s / {other:5.2f} s {ratio:5.2f}x  at most {most}x  {verdict}")
    return ratio <= most


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--nodes", type=int, default=10_000, help="default: %(default)s")
    options = parser.parse_args()
    seconds_of([sys.executable, str(EXPORTER), str(folder)])
    cases = []
    for form in ("keras", "examples"):
        explain = [*GRAPH, str(folder / form), "--per-request", "req_*"]
        load = [sys.executable, "-c", "import tensorflow"]
        cases.append((f"Wide & Deep ({form}) / import tensorflow", explain, load, 1))
    for suffix, write in ((".onnx", write_onnx), (".pb", write_frozen)):
        counts = 10 * options.nodes, options.nodes
        for count in counts:
            write(folder / f"{count}{suffix}", count)
        for format in ("text", "html"):
            large, small = (
                [*GRAPH, f"{folder / str(n)}{suffix}", "--format", format] for n in counts
            )
            title = f"{suffix} as {format}, {counts[0]:,} / {counts[1]:,} nodes"
            cases.append((title, large, small, MAX_GROWTH))
    verdicts = [is_within(*case, options.rounds) for case in cases]
    return int(not all(verdicts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
