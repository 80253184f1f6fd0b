"""A PyTorch model's result keeps its methods and files, freezes no state, and names lost checks."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from harness import SUPPORT, invoke

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.candidates.retention import carry_over, obstacle
from tensortune.optimize.types import (
    Artifact,
    BuildContext,
    Inapplicable,
    Inventory,
    Options,
    TensorSpec,
)

pytestmark = [pytest.mark.framework, pytest.mark.filterwarnings("ignore")]
MODELS = SUPPORT / "keeping_models.py"
EXAMPLES = [
    {"x": np.random.default_rng(shape).normal(size=shape).astype("float32")}
    for shape in [(2, 3, 4), (1, 5, 4), (3, 2, 4)]
]
EXTRA = {"config.txt": b"names: cat", "deep/table.bin": b"\xff\x00"}
FORMATS = {".pt": "torchscript", ".pt2": "pt2", ".py": "eager"}


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


def module_of(name):
    import keeping_models
    import torch

    torch.manual_seed(0)
    return getattr(keeping_models, name)().eval()


def stored(folder, name, suffix, extra=None):
    import torch

    path = folder / f"{name}{suffix}"
    if suffix == ".pt":
        torch.jit.script(module_of(name)).save(path, _extra_files=extra or {})
    elif suffix == ".pt2":
        free = [dict.fromkeys((0, 1), torch.export.Dim.AUTO)]
        example = (torch.tensor(EXAMPLES[0]["x"]),)
        program = torch.export.export(module_of(name), example, dynamic_shapes=free)
        torch.export.save(program, path, extra_files=extra)
    else:
        path.write_text(f"import keeping_models\nbuild = keeping_models.{name}\n")
        path = Path(f"{path}:build")
    inputs, outputs = {"x": TensorSpec("float32", ("batch", "length", 4))}, ("output",)
    return Artifact(path, FORMATS[suffix], inputs, outputs, {"x": "x"}, outputs, examples=EXAMPLES)


def built(folder, original, extra=None):
    import torch

    from tensortune.optimize.targets.torchscript.pipeline import build

    notes = build(folder, BuildContext(EXAMPLES), original)
    return torch.jit.load(folder / "model.pt", _extra_files=extra), notes


def inventory(original):
    from tensortune.optimize.targets.pytorch.inventory import inventory

    return inventory(BuildContext(EXAMPLES), original)


def state(original):
    from tensortune.optimize.targets.pytorch.state import search

    return search(BuildContext(EXAMPLES), original)


def marks_in(notes, subject):
    lines = MODELS.read_text().splitlines()
    text = " ".join(note for note in notes if f"inputs' {subject} at" in note)
    places = re.findall(r"(\w+\.py):(\d+)", text)
    assert {file for file, _ in places} <= {MODELS.name}
    return {lines[int(number) - 1].partition("# ")[2] for _, number in places}


@pytest.mark.parametrize(
    ("name", "suffix"), [("Labelled", ".pt"), ("Labelled", ".py"), ("Unscriptable", ".py")]
)
def test_methods_and_attributes_give_the_originals_results(torch, tmp_path, name, suffix):
    original, module = stored(tmp_path, name, suffix), module_of(name)
    assert sorted(inventory(original).entry_points) == ["encode", "head.word", "labels"]
    result, x = built(tmp_path, original)[0], torch.randn(5, 7, 4)
    torch.testing.assert_close(result(x), module(x))
    torch.testing.assert_close(result.encode(x), module.encode(x))
    torch.testing.assert_close(result.encode(x, scale=3.0), module.encode(x, 3.0))
    assert (result.labels(), result.names, result.version) == (module.names, module.names, 3)
    assert (result.head.word(), result.head.word(0), result.head.language) == ("no", "yes", "en")


def test_a_method_that_sets_an_attribute_still_steers_forward_or_there_is_no_result(
    torch, tmp_path
):
    result, x = built(tmp_path, stored(tmp_path, "Adjustable", ".pt"))[0], torch.randn(2, 4)
    result.set_scale(3.0)
    torch.testing.assert_close(result(x), 3 * module_of("Adjustable")(x))
    with pytest.raises(Inapplicable, match="`scale`, which `set_scale` uses"):
        built(tmp_path, stored(tmp_path, "Adjustable", ".py"))


def test_extra_files_stay_in_torchscript_and_go_beside_onnx(tmp_path):
    original, found = stored(tmp_path, "Labelled", ".pt", EXTRA), dict.fromkeys(EXTRA, "")
    built(tmp_path, original, found)
    assert found == EXTRA
    notes = list(carry_over(inventory(original), "onnx", "onnx", Options(), tmp_path))
    assert {name: (tmp_path / "extra" / name).read_bytes() for name in EXTRA} == EXTRA
    assert json.loads((tmp_path / "attributes.json").read_text())["version"] == 3
    assert "`labels`" in notes[0]
    found = {"config.txt": ""}
    built(tmp_path, stored(tmp_path, "Plain", ".pt2", {"config.txt": "text"}), found)
    assert found == {"config.txt": b"text"}


def test_an_extra_files_name_does_not_lead_out_of_the_result(tmp_path):
    original = stored(tmp_path, "Plain", ".pt", {"../../outside": "x"})
    assert list(inventory(original).files) == ["extra/__/__/outside"]


def test_the_other_programs_of_a_package_are_entry_points(torch, tmp_path):
    from torch.export.pt2_archive._package import package_pt2

    original = stored(tmp_path, "Plain", ".pt2")
    program = torch.export.load(original.path)
    package_pt2(str(original.path), exported_programs={"model": program, "encode": program})
    found = inventory(original)
    for target in ("onnx", "torchscript"):
        reason = obstacle(found, target, original, Options())
        assert re.search(f"drop .*`encode`.*--target {target} or --signature model", reason)
    assert inventory(replace(original, signature="encode")).entry_points == ["model"]


def test_only_a_flag_drops_entry_points_and_then_they_are_named(tmp_path):
    original = Artifact(Path("m.pt"), "torchscript", {}, (), {}, ())
    found, named = Inventory(["labels"], "torchscript"), Options(InputOptions(signature="forward"))
    assert "--target onnx or --signature forward" in obstacle(found, "onnx", original, Options())
    for target, request, is_dropped in [
        ("torchscript", Options(), False),
        ("torchscript", named, True),
        ("onnx", named, True),
        ("onnx", Options(target="onnx"), True),
    ]:
        assert obstacle(found, target, original, request) is None
        notes = ["It drops the entry point `labels`."] * is_dropped
        assert list(carry_over(found, target, target, request, tmp_path)) == notes


@pytest.mark.parametrize(
    ("name", "suffix", "path"),
    [
        *(("Counter", suffix, "calls") for suffix in (".py", ".pt")),
        *(("CountingBuffer", suffix, "calls") for suffix in FORMATS),
        *(("CountingObject", suffix, "calls") for suffix in (".py", ".pt")),
        *(("Statistics", suffix, "(mean|variance)") for suffix in FORMATS),
        ("CountingGlobally", ".py", "CALLS"),
        ("CountingRows", ".py", "ROWS"),
        ("CountingInClass", ".py", "calls"),
        ("CountingLazily", ".py", "calls"),
        ("Drifting", ".py", "linear.bias"),
        ("Peak", ".py", "peak"),
        ("Previous", ".py", "previous"),
        ("Calibrating", ".py", "offset"),
        ("Longest", ".py", "longest"),
    ],
)
def test_state_is_found_though_no_run_may_show_it(tmp_path, name, suffix, path):
    assert re.search(f"`.*{path}.*`", state(stored(tmp_path, name, suffix)))


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        *(("Plain", suffix) for suffix in FORMATS),
        *(("Rotary", suffix) for suffix in (".py", ".pt")),
        ("Adjustable", ".pt"),
        ("MaskForEachLength", ".py"),
        ("KeepingItsLast", ".py"),
    ],
)
def test_caches_of_shapes_and_unread_leftovers_are_no_state(tmp_path, name, suffix):
    assert state(stored(tmp_path, name, suffix)) is None


@pytest.mark.parametrize(
    ("name", "suffix", "values", "sizes"),
    [
        ("Guarded", ".py", {"raising", "asserting"}, {"length"}),
        ("Guarded", ".pt", {"raising", "asserting"}, {"length"}),
        ("GuardedIndirectly", ".py", {"handed on"}, set()),
        ("GuardedForExport", ".py", {"checking"}, set()),
        ("GuardedForExport", ".pt2", {"checking"}, set()),
        ("Plain", ".pt2", set(), set()),
    ],
)
def test_each_lost_check_is_named_and_no_other(torch, tmp_path, name, suffix, values, sizes):
    original = stored(tmp_path, name, suffix)
    notes = inventory(original).lost_checks
    assert (marks_in(notes, "values"), marks_in(notes, "sizes")) == (values, sizes)
    result, own = built(tmp_path, original)
    assert [note for note in own if "drops" in note] == ([] if suffix == ".pt" else notes)
    if suffix == ".pt":
        with pytest.raises(torch.jit.Error, match="NaN"):
            result(torch.full((1, 2, 4), torch.nan))


def test_the_command_withholds_every_candidate_of_a_counter(folder):
    stored(folder, "Counter", ".pt")
    options = "--input", "x:batch,4", "--batch-size", 2, "--threads", 1, "--format", "json"
    report = json.loads(invoke("optimize", "Counter.pt", "-o", "result", *options).stdout)
    assert report["kept_original"]
    files = [each for each in report["candidates"] if not each["advice"]]
    reasons = {each["target"]: each["reason"] for each in files}
    told = "it would freeze the model's state: `calls` changes from call to call"
    assert reasons == {"onnx": told, "torchscript": told}


def test_a_result_that_is_no_tensor_and_the_lost_check_of_negative_ids_are_named():
    from tensortune.optimize.pytorch.signature import describe
    from tensortune.optimize.targets.pytorch.inventory import inventory

    original = describe(Path(f"{MODELS}:describing"), InputOptions(), {}, None)
    assert "Results that are not tensors are dropped by any conversion: label." in original.remarks
    [note] = inventory(BuildContext(original.examples), original).lost_checks
    assert note.startswith("A negative id in ids counts from its table's end")


def test_slots_are_restored_although_their_class_refuses_assignments(torch):
    """transformers keeps such objects on a model whose weights it has renamed, as ViT's."""
    from tensortune.optimize.targets.pytorch.snapshots import Snapshot

    class Guarded:
        __slots__ = ("count", "lazy", "pattern")

        def __setattr__(self, name, value):
            raise ValueError(name)

    model = torch.nn.Linear(1, 1)
    model.held = held = Guarded()
    for name in ("count", "pattern"):
        object.__setattr__(held, name, 0)
    snapshot = Snapshot(model)
    for name in ("count", "lazy"):
        object.__setattr__(held, name, 1)
    assert snapshot.changes() == {"held.count": 1, "held.lazy": 1}
    snapshot.restore()
    assert (held.count, held.pattern, hasattr(held, "lazy")) == (0, 0, False)
