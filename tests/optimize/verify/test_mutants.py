"""Measure the verifier: it must catch each mutant that matters, and pass each honest conversion.

`pytest -rP` shows the counts. MUTANT_SEED gives other mutants.
"""

import os
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from in_process import verdict
from mutating import mutants

from tensortune.core.results.optimize import Status

pytestmark = pytest.mark.framework
MODELS = """DenseDetector FilteringDetector Segmenter ImageClassifier Regressor Labeller Experts
    Recommender Bags Retriever Encoder Decoder Sparse Recurrent Forecaster""".split()
SEED = int(os.environ.get("MUTANT_SEED", "0"))
EACH_KIND, REAL_ROWS = 5, 256
MATTERS = 2e-3
"""Of the largest value in a column."""


def session(path, **settings):
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    for name, value in {"intra_op_num_threads": 1, **settings}.items():
        setattr(options, name, value)
    return onnxruntime.InferenceSession(path, options)


@pytest.fixture(scope="module", params=MODELS)
def exported(request, tmp_path_factory):
    """A folder with the model as code and as ONNX, and with a few real rows; and many others."""
    import torch
    from mutant_models import built

    folder, (model, example) = tmp_path_factory.mktemp(request.param), built(request.param)
    source = f"from mutant_models import built\ndef build():\n    return built({request.param!r})\n"
    (folder / f"{request.param.lower()}_code.py").write_text(source)
    axes = {
        name: {0: "items" if request.param + name == "Bagsids" else "batch"} for name in example
    }
    axes |= {name: {0: "batch", 1: "tokens"} for name in example if "mask" in example}
    with warnings.catch_warnings(action="ignore"):
        names = {"input_names": list(example), "dynamic_axes": axes}
        torch.onnx.export(
            model,
            tuple(example.values()),
            folder / "model.onnx",
            dynamo=False,
            opset_version=18,
            **names,
        )
    np.savez(folder / "real.npz", **model.real(np.random.default_rng(1), 8))
    return folder, model.real(np.random.default_rng(2), REAL_ROWS)


def changes(expected, found):
    if expected.shape != found.shape or expected.dtype.kind != "f":
        return not np.array_equal(expected, found)
    scales = np.abs(expected).max(tuple(range(expected.ndim - 1)) or None, initial=0)
    return not (np.abs(expected - found) <= MATTERS * scales + 1e-6 * min(1, scales.max())).all()


def test_no_mutant_that_changes_an_output_on_real_input_is_passed(exported):
    folder, real = exported
    original, path = folder / "model.onnx", folder / "mutant.onnx"
    expected, counts, passed = session(original).run(None, real), Counter(), []
    for kind, mutant in mutants(onnx.load(original), EACH_KIND, SEED):
        onnx.save(mutant, path)
        try:
            found = session(path).run(None, real)
        except Exception:  # Any check would catch one that does not run.
            continue
        if any(map(changes, expected, found)):
            counts[kind] += 1
            if (status := verdict(original, path).status) is not Status.DIFFERS:
                passed.append((kind, counts[kind], status))
    print("Mutants:", counts.total(), dict(counts))
    assert counts.total() >= 5
    assert passed == []


@pytest.mark.parametrize("has_real_inputs", [False, True])
def test_no_honest_conversion_is_refused(exported, has_real_inputs):
    import onnxruntime
    import onnxslim

    folder, _ = exported
    plain, code = folder / "model.onnx", f"{next(folder.glob('*_code.py'))}:build"
    fused, slim = folder / "fused.onnx", folder / "slim.onnx"
    level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    session(plain, optimized_model_filepath=str(fused), graph_optimization_level=level)
    onnx.save(onnxslim.slim(onnx.load(plain)), slim)
    samples = [Path(folder, "real.npz")] * has_real_inputs
    for first, second in (code, plain), (plain, code), (code, slim), (plain, fused):
        trial = verdict(first, second, samples=samples)
        assert trial.status is Status.VERIFIED, (trial.reason, first, second)
