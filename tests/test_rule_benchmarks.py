"""The rule benchmarks compare equal programs and count exactly. Times are never asserted."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.framework

BENCHMARKS = Path(__file__).parents[1] / "benchmarks" / "rules"


def run_benchmarks(*arguments):
    command = [sys.executable, BENCHMARKS / "run.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def rows():
    process = run_benchmarks("--quick")
    assert process.returncode == 0, process.stdout + process.stderr
    return [" ".join(line.split()) for line in process.stdout.splitlines()[1:]]


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


@pytest.mark.parametrize(
    ("case", "count"),
    [
        ("TT101 session loop", "6 -> 2 graph nodes"),
        ("TT101 keras.backend op", "25 -> 13 graph nodes"),
        ("TT101 eager invariant", "-"),
        ("TT102 session per sample", "-"),
        ("TT103 tf.concat", "-"),
        ("TT103 torch.cat", "-"),
        ("TT103 np.concatenate", "-"),
        ("TT201 element-wise", "-"),
        ("TT201 record parsing", "-"),
        ("TT202 decode, random augmentation", "-"),
        ("TT202 stateless", "-"),
        ("TT203 shuffle", "1 -> 4 distinct epochs"),
        ("TT203 random map", "1 -> 4 distinct epochs"),
        ("TT204 rows of an array", "-"),
        ("TT205 as before 2.11", "-"),
        ("TT205 automatic", "-"),
        ("TT301 function made per step", "5 -> 1 traces"),
        ("TT302 Python step counter", "5 -> 1 traces"),
        ("TT302 new lambda per step", "5 -> 1 traces"),
        ("TT303 first call", "62 -> 30 graph nodes"),
        ("TT304 eager training step", "-"),
        ("TT401 one sample, Keras 3", "-"),
        ("TT401 one sample, tf-keras", "-"),
        ("TT402 load per sample, Keras 3", "-"),
        ("TT402 build per sample, Keras 3", "-"),
        ("TT402 compile per step, Keras 3", "-"),
        ("TT402 load per sample, tf-keras", "-"),
        ("TT402 build per sample, tf-keras", "-"),
        ("TT402 compile per step, tf-keras", "-"),
        ("TT501 branch on values", "5 -> 0 wrong of 10"),
        ("TT501 loop over a size", "9 -> 0 wrong of 10"),
        ("TT502 jit.trace", "-"),
        ("TT502 jit.script", "-"),
        ("TT502 torch.compile", "-"),
        ("TT503 list index", "5 -> 1 compilations"),
        ("TT503 module attribute", "5 -> 1 compilations"),
        ("TT504 arrays of 784 numbers", "-"),
        ("TT504 arrays of 4 numbers", "-"),
        ("TT505 without backward", "5 -> 0 MiB held"),
        ("TT505 with backward", "95 -> 0 autograd nodes"),
        ("TT506 decoded items", "-"),
        ("TT506 in memory", "-"),
        ("TT507 outputs kept", "5 -> 0 MiB held"),
        ("TT507 outputs dropped", "1 -> 0 MiB held"),
    ],
)
def test_quick_run_has_no_target_exact_counts_and_equal_results(rows, case, count):
    [row] = [row for row in rows if row.startswith(case)]
    assert row.endswith(f"x - {count} ok")


def test_pytorch_benchmarks_need_no_tensorflow():
    modules = ", ".join(path.stem for path in BENCHMARKS.glob("tt5*.py"))
    script = f"import sys, run, {modules}; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=BENCHMARKS).returncode == 0


@pytest.mark.parametrize("wrong_values", [[1.0, 1.1], [1.0]], ids=["value", "shape"])
def test_repair_that_changes_results_fails(load, wrong_values):
    rules = load("comparison")
    comparison = rules.Comparison(
        "wrong repair",
        slow=lambda: rules.Outcome([1.0, 1.0]),
        repaired=lambda: rules.Outcome(wrong_values),
        target_ratio=None,
    )
    assert rules.measure(comparison, quick=True).failure == "results differ"


@pytest.mark.parametrize(("target", "status"), [(None, 0), (2, 0), (4, 1)])
def test_exit_status_tells_whether_the_target_is_met(load, monkeypatch, target, status):
    runner = load("run")
    threefold = load("measurement").Measurement(
        name="threefold gain",
        slow_seconds=3.0,
        repaired_seconds=1.0,
        equal_results=True,
        target_ratio=target,
        counted=None,
        slow_count=None,
        repaired_count=None,
    )
    monkeypatch.setattr(runner, "run_benchmark", lambda code, quick: [threefold])
    monkeypatch.setattr(sys, "argv", ["run.py", "TT101"])
    assert runner.main() == status


def test_unknown_code_is_refused():
    process = run_benchmarks("TT999")
    assert process.returncode == 2
    assert "no benchmark for TT999" in process.stderr
