"""The example really trains, and really suffers from the problems that it shows."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

pytestmark = pytest.mark.framework

EXAMPLE = Path(__file__).parents[1] / "examples" / "digits"


@pytest.fixture(scope="module")
def output():
    process = subprocess.run(
        [sys.executable, EXAMPLE / "train.py"], capture_output=True, text=True, timeout=300
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize(("classifier", "epochs"), [("baseline", 10), ("network", 6)])
def test_classifier_learns_the_digits(output, classifier, epochs):
    accuracies = re.findall(rf"{classifier} epoch \d+: accuracy ([\d.]+)", output)
    assert len(accuracies) == epochs
    assert float(accuracies[-1]) > 0.8


def test_session_graph_grows_on_every_epoch(output):
    nodes = [int(count) for count in re.findall(r"(\d+) graph nodes", output)]
    # `tf.argmax` adds itself and a constant for its axis.
    assert {after - before for before, after in pairwise(nodes)} == {2}


def test_every_training_step_is_traced(output):
    steps, traces = re.findall(r"(\d+) steps, (\d+) traces", output)[-1]
    assert int(traces) == int(steps) == 30
