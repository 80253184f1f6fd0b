"""Mixed mode is right where neither tracing nor scripting is, and both sides get verified."""

import copy
import importlib
import math
import subprocess
import sys

import numpy as np
import pytest
from harness import SUPPORT

from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, TensorSpec

pytestmark = [pytest.mark.framework, pytest.mark.filterwarnings("ignore")]
MODELS = SUPPORT / "mixed_models.py"
MIXED = """GatedChild ChildOnEachSide ShapeLoop Recurrent LongInputs PadOrCut Nested CalledTwice
    FreeFunction EarlyExit Converging Numbers Chunks Lengths Experts Routed ChosenFunction InPlace
    Inherited ListOfNumbers FirstStep GrowingCache ScriptableChild""".split()
EXPORTED = """EarlyExit FirstStep Numbers Recurrent Strided AddingInPlace GatedAttention
    PlainAttention""".split()


def noise(*shape, scale=1, offset=0):
    return np.random.default_rng(shape).normal(offset, scale, (*shape, 4)).astype("float32")


EXAMPLES = [{"x": noise(2, 3)}, {"x": noise(1, 5)}, {"x": noise(3, 2)}]
UNSEEN = [
    noise(*shape, scale=scale, offset=offset)
    for shape in [(1, 1), (2, 3), (4, 9), (1, 50)]
    for scale, offset in [(1, 0), (1, 5), (1, -5), (10, 0), (0.1, 1)]
] + [noise(1, 520)]


@pytest.fixture(autouse=True)
def _no_telemetry(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


def source_of(name, **arguments):
    import mixed_models
    import torch

    from tensortune.optimize.pytorch.source import Input, Source

    torch.manual_seed(0)
    return Source(getattr(mixed_models, name)().eval(), {"x": Input("x"), **arguments})


def converted(source, examples=EXAMPLES):
    from tensortune.optimize.targets.torchscript.converter import convert

    return convert(source, examples)


def from_file(module):
    import torch

    from tensortune.optimize.targets.torchscript.converter import reload

    return reload(torch.jit.freeze(reload(module)))


def explored(source):
    from tensortune.optimize.targets.torchscript.branch_coverage.search import coverage_info

    return coverage_info(source, EXAMPLES)


def require_same(original, other, inputs=UNSEEN):
    import torch

    with torch.no_grad():
        for x in map(torch.tensor, inputs):
            torch.testing.assert_close(other(x), original(x), rtol=1e-4, atol=1e-4)


def line_of(mark):
    lines = MODELS.read_text().splitlines()
    return f"{MODELS.name}:{1 + next(n for n, text in enumerate(lines) if f'# {mark}' in text)}"


def built(folder, path, format, outputs=("output",)):
    import torch

    from tensortune.optimize.targets.torchscript.pipeline import build, explore

    inputs = {"x": TensorSpec("float32", ("batch", "length", 4))}
    original = Artifact(path, format, inputs, outputs, {"x": "x"}, outputs, examples=EXAMPLES)
    build(folder, BuildContext(EXAMPLES), original)
    return torch.jit.load(folder / "model.pt"), explore(BuildContext(EXAMPLES), original)


@pytest.mark.parametrize("name", MIXED)
def test_it_is_right_where_tracing_is_wrong_and_scripting_fails(torch, name):
    source = source_of(name)
    with pytest.raises((RuntimeError, torch.jit.frontend.FrontendError)):
        torch.jit.script(source.module)
    example = torch.tensor(EXAMPLES[0]["x"])
    with torch.no_grad(), pytest.raises((AssertionError, RuntimeError)):
        plain = torch.jit.trace(source_of(name).module, example, strict=False, check_trace=False)
        require_same(source_of(name).module, plain)
    require_same(source.module, from_file(converted(source).module))


def test_the_place_is_found_and_reported():
    from tensortune.optimize.targets.torchscript.detect.dynamic_sites import find_sites

    for name, mark, module, reason in [
        ("GatedChild", "gate", "gate", "a branch that depends on tensor values"),
        ("LongInputs", "long", "", "a branch that depends on a shape"),
    ]:
        source = source_of(name)
        [place] = find_sites(source, EXAMPLES)
        assert (place.module, place.reason) == (module, reason)
        assert place.where.endswith(line_of(mark))
        owner = f"`{module}`" if module else "the root module"
        notes = [f"Scripted {reason}, in {owner} ({place.where}).", "Traced the rest."]
        assert converted(source).notes == notes


@pytest.mark.parametrize(
    ("name", "mark", "cause"),
    [
        ("ThroughNumpy", "numpy", "NumPy"),
        ("ChangingRank", "rank", "rank"),
        ("Remembering", "remembering", "`factor`"),
        ("VaryingResults", "results", "number of its results"),
        ("Scaled", "scale", "a number that depends on a shape"),
    ],
)
def test_the_line_is_named_where_nothing_is_right(name, mark, cause):
    with pytest.raises(Inapplicable, match=rf"{line_of(mark)}\b.*{cause}"):
        converted(source_of(name))


def test_checks_and_fixed_sizes_need_no_scripting():
    from tensortune.optimize.targets.torchscript.detect.dynamic_sites import find_sites

    assert find_sites(source_of("Checked"), EXAMPLES) == []
    source = source_of("FixedAxis")
    assert "as fixed" in converted(source).notes[-1]
    require_same(source.module, from_file(converted(source).module))


def test_the_layers_of_torch_are_traced_with_any_padding(torch):
    from tensortune.optimize.pytorch.source import Input

    source = source_of("Encoder", padding=Input("padding"))
    examples = [each | {"padding": np.zeros(each["x"].shape[:2], bool)} for each in EXAMPLES]
    assert converted(source, examples).notes == ["Traced the model."]
    module, x = from_file(converted(source, examples).module), torch.tensor(noise(2, 4))
    for row in [0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 0, 0]:
        padding = torch.tensor([[0, 0, 0, 0], row]).bool()
        with torch.no_grad():
            torch.testing.assert_close(module(x, padding), source.module(x, padding))


def test_names_and_structure_stay_and_constants_go(torch):
    from tensortune.optimize.pytorch.source import Input

    source = source_of("WithArguments", factor=3, extra={"bias": Input("extra.bias")}, mask=None)
    examples = [each | {"extra.bias": noise()} for each in EXAMPLES]
    module, x = from_file(converted(source, examples).module), torch.tensor(noise(3, 7))
    for extra in {"bias": torch.ones(4)}, {"bias": -torch.ones(4)}:
        wanted = source.module(x, 3, extra)
        del wanted["nothing"]
        torch.testing.assert_close(module(extra=extra, x=x), wanted)


def test_the_original_stays_as_it_was(torch):
    source = source_of("GrowingCache")
    code, weights = type(source.module).forward.__code__, copy.deepcopy(source.module.state_dict())
    converted(source)
    assert type(source.module).forward.__code__ is code
    assert source.module.length == 4
    torch.testing.assert_close(source.module.state_dict(), weights, rtol=0, atol=0)


def test_the_file_runs_without_the_code(torch, tmp_path):
    source, x = source_of("Recurrent"), torch.tensor(noise(3, 11))
    from_file(converted(source).module).save(tmp_path / "model.pt")
    torch.save((x, source.module(x)), tmp_path / "case.pt")
    script = """import torch
x, wanted = torch.load("case.pt")
torch.testing.assert_close(torch.jit.load("model.pt")(x), wanted)"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)


def test_inputs_are_found_for_the_sides_that_no_example_takes():
    for name, reaches in [
        ("ChildOnEachSide", lambda x: x.mean() > 3),
        ("LongInputs", lambda x: x.shape[1] > 512),
    ]:
        assert not any(reaches(each["x"]) for each in EXAMPLES)
        insight = explored(source_of(name))
        assert [reaches(each["x"]) for each in insight.samples.values()] == [True]
        assert insight.remarks == []


def test_a_side_that_nothing_reaches_is_named():
    [remark] = explored(source_of("Unreachable")).remarks
    never = "was never false in any sample, so that side is not verified."
    assert remark.endswith(f"{line_of('unreachable')} {never}")


def test_a_scripted_file_is_frozen_and_its_branches_are_searched(torch, tmp_path):
    module, path = source_of("Scriptable").module, tmp_path / "original.pt"
    torch.jit.script(module).save(path)
    frozen, insight = built(tmp_path, path, "torchscript")
    require_same(module, frozen)
    assert [each["x"].mean() > 3 for each in insight.samples.values()] == [True]
    assert [f"{line_of('scripted')} was never true" in each for each in insight.remarks] == [True]


def test_an_exported_program_keeps_its_branch_its_loop_and_its_sizes(torch, tmp_path):
    path, free = tmp_path / "original.pt2", dict.fromkeys((0, 1), torch.export.Dim.AUTO)
    example = (torch.tensor(noise(2, 6)),)
    program = torch.export.export(source_of("Exportable").module, example, dynamic_shapes=[free])
    torch.export.save(program, path)
    frozen, insight = built(tmp_path, path, "pt2", ("y",))
    require_same(program.module(check_guards=False), frozen, UNSEEN[5:15])
    assert [each["x"].mean() > 3 for each in insight.samples.values()] == [True]


def on_onnxruntime(source, examples=EXAMPLES, exporter="torchscript.to_onnx", format="eager"):
    import onnxruntime
    import torch

    from tensortune.optimize.pytorch.source import named_outputs
    from tensortune.optimize.targets.torchscript.tracer import result_of

    results = dict.fromkeys(
        named_outputs(result_of(source, examples[0])), TensorSpec("float32", None)
    )
    inputs = {
        name: TensorSpec(array.dtype.name, ("batch", "length", *array.shape[2:]))
        for name, array in examples[0].items()
    }
    original = Artifact(MODELS, format, inputs, tuple(results), {}, (), results)
    export = importlib.import_module(f"tensortune.optimize.targets.{exporter}.export").export
    model, _ = export(source, examples, original)
    session = onnxruntime.InferenceSession(model.SerializeToString())

    def run(*tensors):
        feeds = {name: each.numpy() for name, each in zip(inputs, tensors, strict=True)}
        return [torch.tensor(each) for each in session.run(None, feeds)]

    return run


@pytest.mark.parametrize("name", EXPORTED)
def test_its_onnx_export_is_right_where_no_example_leads(name):
    from tensortune.optimize.pytorch.source import named_outputs

    source = source_of(name)
    require_same(lambda x: list(named_outputs(source.module(x)).values()), on_onnxruntime(source))


@pytest.mark.parametrize("name", [*MIXED, "Blocks", "Strided", "AddingInPlace", "Scaled"])
def test_torch_export_leaves_it_to_the_trace(name):
    with pytest.raises(Inapplicable):
        on_onnxruntime(source_of(name), exporter="onnx")


@pytest.mark.parametrize(("name", "mark"), [("StaleView", "stale"), ("WritingThroughView", "view")])
def test_a_write_that_onnx_would_lose_is_declined_and_torchscript_keeps_it(name, mark):
    source = source_of(name)
    with pytest.raises(Inapplicable, match=f"writes in place.*{line_of(mark)}"):
        on_onnxruntime(source)
    require_same(source.module, from_file(converted(source).module))


@pytest.mark.parametrize("exporter", ["torchscript.to_onnx", "onnx"])
def test_an_exported_encoder_gives_what_eager_does_at_padding(torch, exporter):
    from tensortune.optimize.pytorch.source import Input, Source

    arguments = {"src": Input("x"), "src_key_padding_mask": Input("padding")}
    source, x = Source(source_of("Encoder").module.encoder, arguments), noise(2, 4)
    run = on_onnxruntime(source, [{"x": x, "padding": np.zeros((2, 4), bool)}], exporter)
    for row in [0, 0, 1, 1], [1, 0, 0, 0]:
        given = {"x": torch.tensor(x), "padding": torch.tensor([[0, 0, 0, 0], row]).bool()}
        with torch.no_grad():
            torch.testing.assert_close(run(*given.values()), [source.call(given)])


def both_results(source):
    on_onnx = on_onnxruntime(source)
    return from_file(converted(source).module), lambda x: on_onnx(x)[0]


def test_a_side_that_no_sample_verified_raises_an_error(torch):
    source, rare = source_of("Rare"), torch.tensor([[[1234.5, 0, 0, 0]]])
    assert any(f"{line_of('rare')} is true" in note for note in converted(source).notes)
    for result, cause in zip(both_results(source), (line_of("rare"), "out of data"), strict=True):
        require_same(source.module, result)
        with pytest.raises(Exception, match=cause):
            result(rare)


def test_so_does_the_export_of_a_scripted_file(torch):
    from tensortune.optimize.pytorch.source import Input, Source

    module = torch.jit.script(source_of("RareInScript").module)
    run = on_onnxruntime(Source(module, {"x": Input("x")}), format="torchscript")
    require_same(module, lambda x: run(x)[0])
    with pytest.raises(Exception, match="out of data"):
        run(torch.tensor([[[1234.5 * 7, 0, 0, 0]]]))


def test_the_side_for_nan_is_reached(torch):
    source, x = source_of("WithoutNan"), noise(2, 3)
    x[0, 0, 0] = np.nan
    assert explored(source).remarks == []
    for result in both_results(source):
        require_same(source.module, result, [x, noise(1, 2)])


def test_sizes_that_were_taken_as_fixed_are_the_only_ones_taken(torch):
    source = source_of("Blocks")
    for result, cause in zip(both_results(source), (line_of("blocks"), "out of data"), strict=True):
        require_same(source.module, result, [noise(1, 1), noise(5, 16)])
        with pytest.raises(Exception, match=cause):
            result(torch.tensor(noise(1, 17)))
    with pytest.raises(torch.jit.Error, match="takes x only in the shape"):
        from_file(converted(source_of("FixedAxis")).module)(torch.ones(2, 4, 3))


def test_a_place_stays_the_same_when_python_specialises_its_call(torch):
    from tensortune.optimize.pytorch.source import Input, Source
    from tensortune.optimize.targets.torchscript.tracer import record

    class Cold(torch.nn.Module):
        def forward(self, x):
            return x / math.sqrt(x.size(-1))

    source = Source(Cold(), {"x": Input("x")})
    assert len({e.offset for _ in range(20) for e in record(source, EXAMPLES[0]).events}) == 1


def test_a_librarys_branch_on_a_length_that_no_sample_has_raises_an_error(torch):
    transformers = pytest.importorskip("transformers")
    from tensortune.optimize.pytorch.source import Input, Source
    from tensortune.optimize.targets.pytorch.state import state_of

    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 4}
    rope = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
    config = transformers.LlamaConfig(
        **sizes, max_position_embeddings=32, rope_parameters=rope, use_cache=False
    )
    model = transformers.LlamaModel(config).eval()
    source = Source(model, {"inputs_embeds": Input("x")})
    assert state_of(source, EXAMPLES) is None
    result = from_file(converted(source).module)
    require_same(lambda x: dict(model(inputs_embeds=x)), result, [noise(2, 1), noise(1, 30)])
    with pytest.raises(torch.jit.Error, match="modeling_rope_utils"):
        result(torch.tensor(noise(1, 40)))


def test_the_export_checks_sizes_that_a_submodule_took_as_fixed(torch):
    from tensortune.optimize.pytorch.source import Input, Source

    module = torch.nn.Sequential(source_of("Blocks").module).eval()
    run = on_onnxruntime(Source(module, {"input": Input("x")}))
    require_same(module, lambda x: run(x)[0], [noise(1, 1), noise(5, 16)])
    with pytest.raises(Exception, match="out of data"):
        run(torch.tensor(noise(1, 17)))


def test_pythons_floats_are_doubles():
    source = source_of("Doubles")
    inputs = [noise(1, length, offset=offset) for length in (50, 100) for offset in (0, 5)]
    for result in both_results(source):
        require_same(source.module, result, inputs)


def test_a_loop_that_must_run_once_fails_if_it_would_not(torch):
    with pytest.raises(Inapplicable, match=line_of("halving")):  # The search finds such an input.
        converted(source_of("Halving"))
    source = source_of("RarelySkipped")
    for result in both_results(source):
        require_same(source.module, result)
        with pytest.raises(Exception, match=r"at least once|out of data"):
            result(torch.tensor([[[1234.5, 0, 0, 0]]]))


@pytest.mark.parametrize("is_scripted", [False, True])
def test_the_search_for_a_side_gives_up_an_input_on_which_a_loop_never_ends(torch, is_scripted):
    from tensortune.optimize.pytorch.source import Input, Source

    module = source_of("Endless").module
    source = Source(torch.jit.script(module) if is_scripted else module, {"x": Input("x")})
    [remark] = explored(source).remarks
    assert "was never true" in remark


def test_a_refused_side_is_still_the_one_taken_where_a_lookup_gives_zeros_as_on_a_gpu(torch):
    from onnx.reference import ReferenceEvaluator
    from onnx.reference.op_run import OpRun

    from tensortune.optimize.targets.torchscript.to_onnx.export import export

    class Gather(OpRun):
        def _run(self, data, indices, axis=0):
            found = np.take(data, indices, axis, mode="clip")
            return (np.asarray(found if (indices < data.shape[axis]).all() else found & False),)

    source, results = source_of("Rare"), {"output": TensorSpec("float32", None)}
    inputs = {"x": TensorSpec("float32", ("batch", "length", 4))}
    original = Artifact(MODELS, "eager", inputs, tuple(results), {}, (), results)
    model = export(source, EXAMPLES, original)[0]
    session = ReferenceEvaluator(model, new_ops=[Gather])
    require_same(
        source.module,
        lambda x: torch.tensor(session.run(None, {"x": x.numpy()})[0]),
        [np.float32([[[1234.5, 0, 0, 0]]]), noise(1, 2)],
    )
