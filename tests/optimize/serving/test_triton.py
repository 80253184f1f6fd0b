"""Each repository for Triton parses with its client's own schema, and says what is true."""

import html
import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from driver_passes import unary, write_onnx
from google.protobuf import text_format
from harness import invoke, write
from onnx import TensorProto
from onnx_metadata import metadata_of, with_metadata

from tensortune.core.errors import UsageError
from tensortune.core.results.serving import Point
from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.runtimes.onnx.tensorrt import tensorrt_variants
from tensortune.optimize.serving.triton.ports import _in_binding_order, with_ranks
from tensortune.optimize.serving.triton.release import restrict_to_servable
from tensortune.optimize.serving.triton.repository import (
    configure,
    model_name,
    write_repository,
)
from tensortune.optimize.types import Artifact, Options, TensorSpec

pytestmark = pytest.mark.framework
ROWS = {"x": (TensorProto.FLOAT, ["n", 8])}
EXAMPLES = [
    {"x": np.random.default_rng(n).normal(0, n, (n, 8)).astype("float32")} for n in (1, 2, 30)
]


def parsed(text):
    from tritonclient.grpc.model_config_pb2 import ModelConfig

    config = text_format.Parse(text, ModelConfig())
    # The schema lets these pass, and the server does not.
    assert all(n <= config.max_batch_size for n in config.dynamic_batching.preferred_batch_size)
    assert config.HasField("dynamic_batching") == bool(config.max_batch_size)
    assert all(port.dims for port in (*config.input, *config.output))
    return config


def ports(config):
    from tritonclient.grpc.model_config_pb2 import DataType

    return {
        p.name: (DataType.Name(p.data_type), [*p.dims]) for p in (*config.input, *config.output)
    }


def configuration(path, examples=EXAMPLES, point=None, **options):
    with Runner(open_artifact(Path(path), InputOptions()), 1, None) as runner:
        return configure("m", runner, examples, [1], point, Options(**options))


@pytest.mark.parametrize(
    ("nodes", "reason", "dims"),
    [
        ([("Softmax", ["x"], "y", {"axis": 1})], None, [8]),
        ([("ReduceSum", ["x", "one"], "y", {"keepdims": 0})], None, [1]),
        ([("Softmax", ["x"], "y", {"axis": 0})], "depends on the other rows", [-1, 8]),
        ([("ReduceSum", ["x"], "y", {"keepdims": 0})], "the first axis of y", [1]),
        ([("Concat", ["x", "x"], "y", {"axis": 0})], "does not have a row", [-1, 8]),
        (
            [("ReduceMax", ["x"], "most"), ("Div", ["x", "most"], "y")],
            "depends on the other rows",
            [-1, 8],
        ),
        ([("Slice", ["x", "zero", "cap", "zero"], "y")], "does not have a row", [-1, 8]),
        (
            [
                ("ReduceMax", ["x"], "most"),
                ("Less", ["most", "high"], "is_usual"),
                ("Where", ["is_usual", "x", "high"], "y"),
            ],
            "depends on the other rows",
            [-1, 8],
        ),
    ],
    ids=[
        "rows",
        "one number",
        "mixed",
        "scalar",
        "longer",
        "scaled by the batch",
        "capped",
        "branch",
    ],
)
def test_requests_are_merged_only_if_rows_are_independent(folder, nodes, reason, dims):
    constants = {"zero": [0], "one": [1], "cap": [32], "high": np.float32(500)}
    found, told = configuration(write_onnx("m.onnx", nodes, ROWS, constants))
    config = parsed(found.text())
    assert told == reason or reason in told
    assert config.max_batch_size == (0 if reason else 64)
    assert ports(config) == {
        "x": ("TYPE_FP32", [-1, 8] if reason else [8]),
        "y": ("TYPE_FP32", dims),
    }
    assert config.output[0].HasField("reshape") == (dims == [1] and not reason)


def test_per_request_inputs_are_never_merged(folder):
    found, reason = configuration(unary("m.onnx"), per_request=["x"])
    assert (parsed(found.text()).max_batch_size, "per-request" in reason) == (0, True)


def test_chosen_setting_and_tensorrt_carry_over(folder):
    name = 'a "ü"\\'
    point = Point(1, 128, 3, 2, 0.01, 0.02, 1, 1)
    examples = [{name: each["x"]} for each in EXAMPLES]
    found, _ = configuration(unary("m.onnx", names=(name, "y")), examples, point)
    profile = {"min": "x:1x8", "opt": "x:16x8", "max": "x:128x8"}
    setting = list(tensorrt_variants(profile, allows_fp16=True))[1]
    artifact = replace(found.artifact, settings=setting.values)
    config = parsed(replace(found, artifact=artifact).text())
    [group], batching = config.instance_group, config.dynamic_batching
    [accelerator] = config.optimization.execution_accelerators.gpu_execution_accelerator
    assert (config.input[0].name, config.max_batch_size) == (name, 128)
    assert (group.count, group.kind) == (2, group.KIND_GPU)
    assert (batching.preferred_batch_size, batching.max_queue_delay_microseconds) == ([128], 500)
    assert config.parameters["intra_op_thread_count"].string_value == "3"
    assert accelerator.name == "tensorrt"
    assert dict(accelerator.parameters) == {
        "precision_mode": "FP16",
        **{f"trt_profile_{end}_shapes": shapes for end, shapes in profile.items()},
        "trt_engine_cache_enable": "True",
        "trt_engine_cache_path": setting.values["cache"],
    }
    served = write_repository(replace(found, artifact=artifact), None, {}, Path("t"), Path("t"))
    assert served.command.startswith("NVIDIA_TF32_OVERRIDE=0 tritonserver ")


def test_unknown_ranks_are_declared_in_the_served_copy(folder):
    path = write_onnx("m.onnx", [("Neg", ["x"], "y")], {"x": (TensorProto.FLOAT, None)})
    onnx.save(with_metadata(onnx.load(path)), path)
    with Runner(open_artifact(Path(path), InputOptions()), 1, None) as bare:
        with with_ranks(bare, EXAMPLES, Path("ranked")) as runner:
            found, reason = configure("m", runner, EXAMPLES, [1], None, Options())
        with pytest.raises(UsageError, match="rank of x varies"):
            with_ranks(bare, [*EXAMPLES, {"x": EXAMPLES[0]["x"][0]}], Path("other")).__enter__()
    write_repository(found, reason, EXAMPLES[0], Path("triton"), Path("triton"))
    assert ports(parsed(found.text())) == dict.fromkeys("xy", ("TYPE_FP32", [-1]))
    graph = onnx.load("triton/m/1/model.onnx").graph
    assert [len(p.type.tensor_type.shape.dim) for p in (*graph.input, *graph.output)] == [2, 2]
    assert metadata_of("triton/m/1/model.onnx") == metadata_of(path)


def test_type_that_triton_lacks_is_refused_before_any_work(folder):
    model = onnx.load(write_onnx("m.onnx", [("SplitToSequence", ["x"], "y")], ROWS))
    sequence = onnx.helper.make_tensor_sequence_value_info("y", TensorProto.FLOAT, None)
    model.graph.output[0].CopyFrom(sequence)
    onnx.save(model, "m.onnx")
    result = invoke("optimize", "m.onnx", "-o", "out", "--triton")
    assert result.exit_code == 2 and "y is of the type sequence" in result.stderr
    assert "Running the original" not in result.stderr


def test_names_that_the_pytorch_backend_reads_as_positions():
    assert list(_in_binding_order({"a__1": 0, "b__0": 0})) == ["b__0", "a__1"]
    assert list(_in_binding_order({"a__1": 0, "b": 0})) == ["a__1", "b"]
    with pytest.raises(UsageError, match="number in age__30"):
        _in_binding_order({"age__30": 0})


SCRIPT = """
def forward(self, x: Tensor, k: int, more: Dict[str, Tensor], flip: bool):
    y = x * k if x.sum() > 0 else x + more["shift"]
    last: Optional[Tensor] = -y if flip else y
    return {"a": y.to(torch.bfloat16)}, x.size(0), list(y.unbind()), last
"""


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_wrapper_holds_no_number_of_its_example(folder):
    import torch

    from tensortune.optimize.serving.triton.torchscript_wrapper import write_flat

    module = torch.jit.ScriptModule()
    module.define(SCRIPT)
    module.save("m.pt")
    example = {"x": np.ones((2, 1), "float32"), "k": np.array(0), "flip": np.array(False)}
    example["more.shift"] = np.array(0, "float32")
    outputs = ("output.0.a", "output.1", "output.2", "output.3")
    model = Artifact(
        Path("m.pt"), "torchscript", dict.fromkeys(example, TensorSpec(None, None)), outputs, {}, ()
    )
    write_flat(
        model, list(example), [n.replace(".", "_", 1) for n in outputs], example, Path("flat.pt")
    )
    flat, others = torch.jit.load("flat.pt"), list(map(torch.tensor, ([5], [True], [3.0])))
    for x, y in ((1.0, 5), (-1.0, 2)):
        found = flat(torch.full((3, 1), x), *others)
        assert [each.tolist() for each in found] == [[[y]] * 3, [3], [y] * 3, [[-y]] * 3]
        assert found[0].dtype == torch.float32


def sent(repository):
    """Return the type and the shape of each input that the printed client sends."""
    from tritonclient.utils import np_to_triton_dtype

    made = {}
    exec(
        repository.client.replace("import tritonclient.http as http", "").split("inputs =")[0], made
    )
    return {name: (np_to_triton_dtype(a.dtype), a.shape) for name, a in made["arrays"].items()}


def from_text(text, ir_version=9, opset=18):
    header = f'<ir_version: {ir_version}, opset_import: ["": {opset}]>'
    onnx.save(with_metadata(onnx.parser.parse_model(f"{header} {text}")), "m.onnx")
    return "m.onnx"


def test_onnx_keeps_the_types_that_its_backend_takes(folder):
    path = from_text("""g (string[n] text, bfloat16[n, 2] x, uint64[n] ids)
        => (string[n] same, float[n, 2] y, uint64[n] next) {
        same = Identity(text)  y = Cast<to=1>(x)  next = Identity(ids)
    }""")
    example = {"text": np.array([b"a", b"bc"], object), "x": np.float32([[1, 2], [3, 4]])}
    example["ids"] = np.uint64([5, 6])
    found, reason = configuration(path, [example])
    repository = write_repository(found, reason, example, Path("triton"), Path("my out"))
    text, ids = ("TYPE_STRING", [1]), ("TYPE_UINT64", [1])
    kinds = [text, ("TYPE_BF16", [2]), ids, text, ("TYPE_FP32", [2]), ids]
    assert (list(ports(parsed(found.text())).values()), reason) == (kinds, None)
    assert shlex.split(repository.command)[1] == "--model-repository=my out"
    assert sent(repository) == {
        "text": ("BYTES", (2, 1)),
        "x": ("BF16", (2, 2)),
        "ids": ("UINT64", (2, 1)),
    }


def test_served_copy_takes_scalar_text_as_the_backend_feeds_it(folder, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    text = "g (string word, float k) => (float y) { number = Cast<to=1>(word)  y = Mul(number, k) }"
    example = {"word": np.array(b"2", object), "k": np.array(3, "float32")}
    found, reason = configuration(from_text(text, ir_version=14), [example])
    write_repository(found, reason, example, Path("triton"), Path("triton"))
    assert [dims for _, dims in ports(parsed(found.text())).values()] == [[1]] * 3
    served = "triton/m/1/model.onnx"
    feeds = {"word": np.array(["2.5"], object), "k": example["k"]}
    assert onnxruntime.InferenceSession(served).run(None, feeds)[0].tolist() == 7.5
    assert (onnx.load(served).ir_version, metadata_of(served)) == (13, metadata_of("m.onnx"))


def test_opset_that_the_release_does_not_load_is_refused(folder):
    path = from_text("g (float[n] x) => (float[n] y) { y = Neg(x) }", opset=27)
    result = invoke("optimize", path, "-o", "out", "--triton")
    assert result.exit_code == 2 and "Triton 26.07 loads none above 26" in result.stderr


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("dtype", "wide", "kind"),
    [("bfloat16", "float32", "FP32"), ("uint16", "int32", "INT32"), ("uint32", "int64", "INT64")],
)
def test_type_that_the_pytorch_backend_refuses_is_served_in_a_wider_one(folder, dtype, wide, kind):
    import torch

    class Sized(torch.nn.Module):
        def forward(self, x):
            return x.clone(), x.element_size()

    torch.jit.script(Sized()).save("m.pt")
    model = open_artifact(Path("m.pt"), InputOptions())
    model = replace(model, inputs={"x": TensorSpec(dtype, ("batch", 1))})
    example = {"x": np.array([[1], [200]], "float32" if dtype == "bfloat16" else dtype)}
    with Runner(model, 1, None) as runner:
        found, reason = configure("m", runner, [example], [1], None, Options())
    repository = write_repository(found, reason, example, Path("triton"), Path("triton"))
    assert [each for each, _ in ports(parsed(found.text())).values()][:2] == [f"TYPE_{kind}"] * 2
    assert sent(repository) == {"x": (kind, (2, 1))}
    x = torch.tensor(example["x"].astype(wide))
    same, size = torch.jit.load("triton/m/1/model.pt")(x)
    assert (same.dtype, same.tolist()) == (x.dtype, [[1], [200]])
    assert size.item() == getattr(torch, dtype).itemsize


def declared(format, dtype="float32", **others):
    return Artifact(Path("m"), format, {"x": TensorSpec(dtype, ("n",))}, (), {}, (), **others)


@pytest.mark.parametrize(
    ("model", "options", "target"),
    [
        (declared("saved_model"), {}, "onnx"),
        (declared("graphdef"), {}, "onnx"),
        (declared("saved_model", "string", serialised="x"), {"unpacks_examples": True}, "onnx"),
        (declared("torchscript", "uint64"), {}, "onnx"),
        (declared("torchscript", "uint32"), {}, "auto"),
    ],
)
def test_only_what_triton_serves_is_tried(model, options, target):
    assert restrict_to_servable(model, Options(**options)).target == target


@pytest.mark.parametrize(
    ("model", "target", "told"),
    [
        (declared("saved_model"), "tensorflow", "26.07 has no TensorFlow backend. Leave out"),
        (declared("saved_model", "string", serialised="x"), "auto", "Add --unpack-examples"),
        (declared("eager", "uint64"), "torchscript", "uint64, which Triton's PyTorch backend"),
    ],
)
def test_what_triton_cannot_serve_is_refused_with_a_way_out(model, target, told):
    with pytest.raises(UsageError, match=told):
        restrict_to_servable(model, Options(target=target))


def optimized_saved_model(function):
    import tensorflow as tf

    serve = tf.function(lambda x: {"y": function(tf, x)})
    signature = serve.get_concrete_function(tf.TensorSpec([None, 3], tf.float32, "x"))
    tf.saved_model.save(tf.Module(), "m", signature)
    return invoke("optimize", "m", "-o", "out", "--triton", "--threads", "1", "--batch-size", "2")


def test_saved_model_is_served_as_onnx(folder):
    result = optimized_saved_model(lambda tf, x: 2 * x)
    assert result.exit_code == 0, result.output
    config = parsed(Path("out/triton/m/config.pbtxt").read_text())
    assert (config.backend, config.platform) == ("onnxruntime", "")
    assert ports(config) == dict.fromkeys("xy", ("TYPE_FP32", [3]))
    assert Path("out/triton/m/1/model.onnx").read_bytes() == Path("out/model.onnx").read_bytes()
    assert json.loads(Path("out/report.json").read_text())["triton"]["release"] == "26.07"
    assert "Triton 26.07 serves it as m" in " ".join(result.stdout.split())


def test_saved_model_that_cannot_become_onnx_is_not_written(folder):
    result = optimized_saved_model(lambda tf, x: tf.math.zeta(2 + x * x, 2.0))
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert "no TensorFlow backend. Leave out --triton" in " ".join(result.stdout.split())


MODULE = """
import torch

class Scorer(torch.nn.Module):
    def forward(self, batch):
        return {"scores": batch["x"].tanh(), "best": batch["x"].argmax(1)}

def build():
    return Scorer(), {"batch": {"x": torch.randn(2, 5)}}
"""


def test_command_wraps_torchscript_for_its_backend(folder):
    import torch

    write({"scorer.py": MODULE})
    flags = "--target torchscript --triton --threads 1 --batch-size 2".split()
    result = invoke("optimize", "scorer.py:build", "-o", "out", *flags)
    assert result.exit_code == 0, result.output
    config = parsed(Path("out/triton/scorer/config.pbtxt").read_text())
    assert (config.name, config.backend, config.max_batch_size) == ("scorer", "pytorch", 64)
    assert list(ports(config).items()) == [
        ("batch.x", ("TYPE_FP32", [-1])),
        ("scores", ("TYPE_FP32", [-1])),
        ("best", ("TYPE_INT64", [1])),
    ]
    x = torch.randn(7, 5)
    scores, best = torch.jit.load("out/triton/scorer/1/model.pt")(x)
    assert torch.equal(scores, x.tanh()) and torch.equal(best, x.argmax(1))
    assert json.loads(Path("out/report.json").read_text())["triton"]["command"] in result.stdout


def test_kept_original_is_served_too(folder):
    result = invoke("optimize", unary("a b.onnx"), "-o", "out", "--triton", "--threads", "1")
    assert result.exit_code == 0, result.output
    assert parsed(Path("out/triton/a_b/config.pbtxt").read_text()).name == "a_b"
    assert Path("out/triton/a_b/1/model.onnx").read_bytes() == Path("a b.onnx").read_bytes()
    client = json.loads(Path("out/report.json").read_text())["triton"]["client"]
    assert client.strip() in html.unescape(Path("out/report.html").read_text())


@pytest.mark.parametrize(
    ("path", "name"),
    [("hf:org/all-v2.1", "all-v2.1"), ("ranker/3", "ranker"), ("hf:.", "here"), ("ü", "_")],
)
def test_name(folder, monkeypatch, path, name):
    (folder / "here").mkdir()
    monkeypatch.chdir(folder / "here")
    assert model_name(Path(path)) == name
