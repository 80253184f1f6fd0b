"""Tuned kernels give what the stock ones do, in a real Chromium."""

import json
from functools import reduce
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from tfjs_models import Net, pyramid, residual

from tensortune.core.process.browser.chromium import PageError, find_chromium, opened_page
from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.targets.tfjs.lowering.formulas import FORMULAS
from tensortune.optimize.targets.tfjs.pipeline import Measure, build
from tensortune.optimize.types import BuildContext

pytestmark = pytest.mark.browser
IMAGE = (-1, 9, 7, 5)
INTEGERS = {"type": "DT_INT32"}
numbers = count()


class Bench:
    """One page for all tests, since starting a browser is most of a test's time."""

    def __init__(self, root, files, ask):
        self.root, self.files, self.ask = root, files, ask

    def models(self, net, shapes, measure=Measure.PLANNED):
        original, result = (self.root / str(next(numbers)) for _ in range(2))
        artifact = open_artifact(net.write(original), InputOptions())
        example = {name: np.zeros(s, "f4") for name, s in zip(artifact.inputs, shapes, strict=True)}
        result.mkdir()
        self.notes = build(result, BuildContext([example]), artifact, measure)
        for file in (*original.iterdir(), *result.iterdir()):
            self.files[file.relative_to(self.root).as_posix()] = file
        return original, result

    def run(self, folder, calls, backend="webgl", has_loader=True, **others):
        how = {"folder": folder.name, "backend": backend, "hasLoader": has_loader, "calls": calls}
        return self.ask({**how, "place": "memory", "flags": {}, **others})

    def agree(self, net, *calls, measure=Measure.PLANNED, place="memory"):
        original, result = self.models(net, calls[0], measure)
        found = self.run(result, calls, place=place)
        assert (found["fallback"], found["warnings"]) == (None, [])
        assert_same(found, self.run(original, calls, "cpu", has_loader=False, place=place))
        return found


def assert_same(found, expected):
    for ours, theirs in zip(found["outputs"], expected["outputs"], strict=True):
        assert [each["shape"] for each in ours] == [each["shape"] for each in theirs]
        for one, other in zip(ours, theirs, strict=True):
            assert np.abs(other["values"]).max() > 0
            np.testing.assert_allclose(one["values"], other["values"], rtol=1e-4, atol=2e-5)


@pytest.fixture(scope="module")
def bench(tmp_path_factory, tensorflow_js):
    files, task = {}, Path(__file__).with_name("tfjs_cases.js")
    with opened_page(find_chromium("The test"), task, [tensorflow_js], files) as ask:
        yield Bench(tmp_path_factory.mktemp("models"), files, ask)


def built(make, quantisation=None):
    make(net := Net(quantisation))
    return net


def is_all_tuned(bench):
    return "stock" not in bench.notes[0]


@pytest.mark.parametrize("is_depthwise", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_convolution(bench, seed, is_depthwise):
    random, net = np.random.default_rng(seed), Net()
    before, after, *size = random.integers(1, [10, 10, 5, 5]).tolist()
    steps = {"dilation" if seed % 3 == 2 else "stride": random.integers(1, 4, 2).tolist()}
    padding = ["SAME", "VALID", random.integers(0, 3, 4).tolist()][seed // 2 % 3]
    fused = [None, "", "Relu", "Relu6", "Elu", "Prelu", "Sigmoid"][seed % 7]
    layer, after = (net.depthwise, 1) if is_depthwise else (net.conv, after)
    layer(
        net.input(-1, -1, -1, before), (*size, before, after), padding=padding, fused=fused, **steps
    )
    bench.agree(net, *([[n, 10 + n, 15 - n, before]] for n in (1, 2, 5)))
    assert is_all_tuned(bench)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 9), (8, 4), (131, 66)])
def test_matrix_product(bench, rows, columns):
    net = Net()
    net.dense(net.input(-1, rows), rows, columns)
    net.op("BatchMatMulV2", net.input(-1, 3, rows, name="y"), net.normal(rows, columns))
    bench.agree(net, *([[n, rows], [n, 3, rows]] for n in (1, 4, 7)))
    assert is_all_tuned(bench)


def formula(op):
    extra = {"ClipByValue": [-0.25, 0.5], "LeakyRelu": []}.get(op)
    vector = np.linspace(0.5, 2, 6)
    extra = [vector] * ("{1}" in FORMULAS[op]) if extra is None else extra
    return lambda net, x: net.op(op, net.op("Exp", x) if "qrt" in op else x, *extra)


def dilated(layer, weights, paddings, crops):
    def make(net, x):
        x = net.op("SpaceToBatchND", x, [2, 3], paddings)
        return net.op("BatchToSpaceND", layer(net, x, weights, padding="VALID"), [2, 3], crops)

    return make


def reshape(*shapes):
    return lambda net, x: reduce(lambda x, shape: net.op("Reshape", x, shape), shapes, x)


def einsum(equation, *weights):
    return lambda net, x: net.op("Einsum", x, net.normal(*weights), equation=equation, N=2)


def gate(net, x, width):
    return net.conv(x, (1, 1, 6, width))


AFTER = {
    **{op: formula(op) for op in FORMULAS},
    "batch norm": lambda net, x: net.batch_norm(x, 6),
    "sum": lambda net, x: net.op("AddN", x, gate(net, x, 6), x, N=3),
    "constant first": lambda net, x: net.op("Sub", 3.0, x),
    "one channel": lambda net, x: net.op("Mul", gate(net, x, 1), x),
    "each image": lambda net, x: net.op("Sub", x, net.op("Max", x, [1, 2], keep_dims=True)),
    "each pixel": lambda net, x: net.op("AddV2", x, net.normal(9, 7, 6)),
    "each line": lambda net, x: net.op("AddV2", x, net.normal(9, 1, 1)),
    "spare lanes": lambda net, x: gate(net, net.op("RealDiv", 1.0, net.op("Exp", x)), 3),
    "max same": lambda net, x: net.pool("MaxPool", x, (3, 2), (2, 1), "SAME"),
    "max valid": lambda net, x: net.pool("MaxPool", x, (2, 2), (2, 2), "VALID"),
    "mean same": lambda net, x: net.pool("AvgPool", x, (3, 3), (1, 2), "SAME"),
    "global mean": lambda net, x: net.op("Mean", x, [-2, 1], keep_dims=False),
    "pad": lambda net, x: net.op("Pad", x, [[0, 0], [2, 0], [1, 3], [0, 0]]),
    "nearest": lambda net, x: net.op("ResizeNearestNeighbor", x, [27, 14], half_pixel_centers=True),
    "bilinear": lambda net, x: net.op("ResizeBilinear", x, [4, 18]),
    "corners": lambda net, x: net.op("ResizeBilinear", x, [1, 12], align_corners=True),
    "centres": lambda net, x: net.op("ResizeBilinear", x, [20, 5], half_pixel_centers=True),
    "join": lambda net, x: net.op("ConcatV2", x, gate(net, x, 1), -1, N=2),
    "join six": lambda net, x: net.op("ConcatV2", *(gate(net, x, n) for n in range(1, 7)), 3, N=6),
    "join fours": lambda net, x: net.op("ConcatV2", *(gate(net, x, n) for n in (8, 4, 4)), 3, N=3),
    "dilated": dilated(Net.conv, (3, 3, 6, 5), [[2, 3], [3, 5]], [[0, 1], [0, 2]]),
    "dilated valid": dilated(Net.depthwise, (2, 2, 6, 1), [[0, 1], [0, 2]], [[0, 1], [0, 2]]),
    "flatten": reshape([-1, 378]),
    "rows": reshape([-1, 6], [-1, 63, 6], [-1, 7, 27, 2]),
    "fours": lambda net, x: reshape([-1, 63, 2, 4], [-1, 504])(net, gate(net, x, 8)),
    "pad a line": lambda net, x: net.op(
        "Pad", reshape([-1, 63, 6])(net, x), [[0, 0], [2, 1], [0, 0]]
    ),
    "heads": lambda net, x: einsum("abc,cde->abde", 6, 3, 5)(net, reshape([-1, 63, 6])(net, x)),
    "joined heads": einsum("abcd,cde->abe", 7, 6, 5),
    "channel mean": lambda net, x: net.op("Sub", x, net.op("Mean", x, [-1], keep_dims=True)),
    "softmax": lambda net, x: net.op("Softmax", net.op("Mul", x, 100.0)),
}


@pytest.mark.parametrize("name", AFTER)
def test_kernel_after_a_convolution(bench, name):
    net = Net()
    AFTER[name](net, net.conv(net.input(*IMAGE), (1, 1, 5, 6)))
    bench.agree(net, [[1, *IMAGE[1:]]], [[3, *IMAGE[1:]]])
    assert is_all_tuned(bench)


WITH_ODD_VALUES = {
    **AFTER,
    "over itself": lambda net, x: net.op("RealDiv", x, net.op("Abs", x)),
    "max of one": lambda net, x: net.pool("MaxPool", x, (1, 1), (1, 1), "VALID"),
    "twice as large": lambda net, x: net.op("ResizeBilinear", x, [18, 14]),
    "masked softmax": lambda net, x: net.op("Softmax", net.op("AddV2", x, -3.4028234e38)),
    **{
        f"fused {name}": lambda net, x, name=name: net.conv(x, (1, 1, 6, 6), fused=name)
        for name in ("Relu", "Elu", "Sigmoid")
    },
}
WRONG_ON_WEBGL = {
    **dict.fromkeys(["Relu", "fused Relu", "Relu6", "Prelu", "LeakyRelu"], ("Infinity",)),
    "ClipByValue": ("NaN", "Infinity"),
}
"""These stock kernels multiply infinity by 0, or leave a NaN's neighbours unclipped."""


@pytest.mark.parametrize("name", WITH_ODD_VALUES)
def test_nan_infinity_and_zero_fare_as_on_stock_kernels(bench, name):
    net, calls = Net(), [[[2, *IMAGE[1:]]]]
    WITH_ODD_VALUES[name](net, net.conv(net.input(*IMAGE), (1, 1, 5, 6)))
    original, result = bench.models(net, calls[0])
    for odd in ("NaN", "Infinity", "0"):
        backend = "cpu" if odd in WRONG_ON_WEBGL.get(name, ()) else "webgl"
        runs = (
            bench.run(result, calls, odd=odd),
            bench.run(original, calls, backend, False, odd=odd),
        )
        found, stock = (np.array(run["outputs"][0][0]["values"], float) for run in runs)
        np.testing.assert_allclose(found, stock, rtol=1e-4, atol=2e-5, err_msg=odd)


def lengths_of(net, x):
    shape = net.op("Shape", x, out_type=INTEGERS)
    pick = {"T": INTEGERS, "shrink_axis_mask": 1}
    return [net.op("StridedSlice", shape, [at], [at + 1], [1], **pick) for at in range(3)]


@pytest.mark.parametrize(
    ("size", "stride", "padding", "is_free"),
    [
        ((3, 3), (2, 2), "SAME", False),
        ((4, 2), (2, 3), "SAME", True),
        ((5, 1), (3, 2), "VALID", True),
    ],
)
def test_transposed_convolution_as_keras_writes_it(bench, size, stride, padding, is_free):
    net = Net()
    x = net.op(
        "Pad", net.input(-1, *[-1 if is_free else 5] * 2, 6), [[0, 0], [1, 0], [0, 1], [0, 0]]
    )
    batch, *lengths = lengths_of(net, x)
    lengths = [
        net.op(
            "AddV2",
            net.op("Mul", length, n, T=INTEGERS),
            max(k - n, 0) * (padding == "VALID"),
            T=INTEGERS,
        )
        for length, k, n in zip(lengths, size, stride, strict=True)
    ]
    shape = net.op("Pack", batch, *lengths, 5, T=INTEGERS, N=4)
    settings = {"strides": [1, *stride, 1], "padding": padding}
    net.op("Conv2DBackpropInput", shape, net.normal(*size, 5, 6), x, **settings)
    bench.agree(net, [[1, 5, 5, 6]], [[3, 4, 7, 6] if is_free else [3, 5, 5, 6]])
    assert is_all_tuned(bench)


def free_pyramid(resizing):
    net = Net()
    skip = net.conv(net.input(-1, -1, -1, 3), (1, 1, 3, 2))
    x = net.pool("MaxPool", skip, (2, 2), (2, 2), "VALID")
    size = net.op("StridedSlice", net.op("Shape", x, out_type=INTEGERS), [1], [3], [1], T=INTEGERS)
    x = net.op(resizing, x, net.op("Mul", size, [2, 2], T=INTEGERS), half_pixel_centers=True)
    net.op("ConcatV2", x, skip, 3, N=2)
    return net


@pytest.mark.parametrize("resizing", ["ResizeNearestNeighbor", "ResizeBilinear"])
def test_upsampling_follows_a_free_size(bench, resizing):
    bench.agree(free_pyramid(resizing), [[1, 8, 8, 3]], [[2, 6, 10, 3]])
    assert is_all_tuned(bench)


def test_images_of_two_sizes_are_not_joined(bench):
    result = bench.models(free_pyramid("ResizeBilinear"), [[1, 8, 8, 3]])[1]
    with pytest.raises(PageError, match="do not fit"):
        bench.run(result, [[[1, 7, 8, 3]]])


def test_free_length_is_not_taken_from_the_example(bench):
    net = Net()
    x = net.conv(net.input(-1, 1, -1, 3), (1, 1, 3, 2))
    net.op("Reshape", x, [-1, 2])
    net.op("Squeeze", x, squeeze_dims=[1])
    net.op("Relu", net.op("Reshape", x, net.op("Pack", lengths_of(net, x)[0], -1, T=INTEGERS, N=2)))
    net.op(
        "Squeeze", net.op("ExpandDims", net.op("Squeeze", x, squeeze_dims=[1]), 2), squeeze_dims=[2]
    )
    bench.agree(net, [[1, 1, 1, 3]], [[2, 1, 7, 3]])


def test_long_chain_and_large_mean_are_split(bench):
    net = Net()
    x = net.conv(net.input(1, 19, 17, 2), (1, 1, 2, 3))
    for _ in range(30):
        x = net.op("AddV2", x, net.normal(3))
    net.op("Mean", x, [1, 2], keep_dims=False)
    assert 6 < bench.agree(net, [[1, 19, 17, 2]])["draws"] < 10


SHAPES = {residual: [33, 31, 3], pyramid: [20, 24, 3]}


@pytest.mark.parametrize("make", SHAPES)
def test_architecture_matches_stock_webgl_with_fewer_draws(bench, make):
    calls = [[[2, *SHAPES[make]]]] * 2
    original, result = bench.models(built(make), calls[0])
    found, expected = bench.run(result, calls), bench.run(original, calls, has_loader=False)
    assert_same(found, expected)
    assert found["draws"] < 0.8 * expected["draws"]


@pytest.mark.parametrize("measure", list(Measure)[:-1])
def test_each_measure_keeps_the_results(bench, measure):
    bench.agree(built(pyramid), [[2, *SHAPES[pyramid]]], measure=measure)


@pytest.mark.parametrize("measure", [Measure.ENCODED_WEIGHTS, Measure.PLANNED])
@pytest.mark.parametrize("quantisation", ["float16", "uint8"])
def test_quantised_weights_stay_small(bench, quantisation, measure):
    bench.agree(built(pyramid, quantisation), [[2, *SHAPES[pyramid]]], measure=measure)
    sizes = [
        sum(file.stat().st_size for file in folder.glob("*.bin"))
        for folder in bench.models(built(pyramid, quantisation), [[2, *SHAPES[pyramid]]], measure)
    ]
    assert sizes[1] < 1.5 * sizes[0]


@pytest.mark.parametrize("place", ["packed", "unpacked", "sliced", "cast"])
def test_input_that_other_ops_have_made(bench, place):
    net = Net()
    net.conv(net.input(*IMAGE), (1, 1, 5, 6))
    bench.agree(net, [[2, *IMAGE[1:]]], place=place)


def test_empty_batch(bench):
    calls = [[[n, *SHAPES[pyramid]]] for n in (1, 0, 1)]
    before, empty, after = bench.run(bench.models(built(pyramid), calls[0])[1], calls)["outputs"]
    assert ([each["shape"] for each in empty], after) == ([[0, 3], [0, 20, 24, 2]], before)


@pytest.mark.parametrize("has_loader", [True, False])
def test_saved_copy_is_the_whole_model(bench, has_loader):
    net, calls = Net(), [[[2, 3]]]
    net.op("Relu", net.dense(net.input(-1, 3), 3, 5))
    original, result = bench.models(net, calls[0])
    found = bench.run(result, calls, "webgl" if has_loader else "cpu", has_loader, isSaved=True)
    assert_same(found, bench.run(original, calls, "cpu", has_loader=False))
    assert not found.get("fallback")


def test_weights_that_both_kinds_of_kernel_read(bench):
    net = Net()
    x = net.input(-1, 67)
    for shared in (net.constant(net.normal(67, 67)), net.constant(net.normal(68, 68))):
        y = net.op("MatMul", net.op("MatMul", x, shared), shared)
        x = net.op("Pad", net.op("MatMul", y, shared, transpose_b=True), [[0, 0], [0, 1]])
    bench.agree(net, [[2, 67]])
    assert "MatMul, Pad" in bench.notes[0]


def test_control_flow_stays_on_stock_kernels(bench):
    net = Net()
    x = net.dense(net.input(-1, 3), 3, 5)
    switch = net.op("Switch", x, net.op("Greater", net.op("Sum", x, [0, 1]), 0.0))
    net.op("Merge", net.dense(switch, 5, 2), net.dense(f"{switch}:1", 5, 2), N=2)
    bench.agree(net, [[1, 3]], [[4, 3]])
    assert bench.notes[0].startswith("Tuned kernels run 1 node,")


def test_hundred_inferences_leak_nothing(bench):
    calls = [[[1 + n // 10 % 2, *SHAPES[pyramid]]] for n in range(120)]
    found = bench.run(bench.models(built(pyramid), calls[0])[1], calls)
    assert found["holdings"][20:] == found["holdings"][:100]
    assert found["atEnd"] == found["atStart"]


@pytest.mark.parametrize("measure", [Measure.ENCODED_WEIGHTS, Measure.PLANNED])
@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [
        ({"backend": "cpu"}, "the backend is cpu"),
        ({"backend": "cpu", "version": "4.9.0"}, "TensorFlow.js is 4.9.0"),
    ],
)
def test_fallback_is_right_and_says_so_once(bench, obstacle, reason, measure):
    calls = [[[2, *SHAPES[pyramid]]]]
    original, result = bench.models(built(pyramid), calls[0], measure)
    first, second = (bench.run(result, calls, **obstacle) for _ in range(2))
    assert_same(first, bench.run(original, calls, "cpu", has_loader=False))
    assert reason in first["fallback"]
    assert (len(first["warnings"]), second["warnings"]) == (1, [])
    assert first["atEnd"]["tensors"] == first["atStart"]["tensors"]


SMALL_DEVICE = {"WEBGL_MAX_TEXTURE_SIZE": 64}


def widening(net):
    net.conv(net.input(1, -1, -1, 2), (1, 1, 2, 22))


def narrowing(net):
    net.conv(net.input(1, -1, -1, 22), (1, 1, 22, 2))


def with_branch(net):
    x = net.conv(net.input(1, -1, -1, 2), (1, 1, 2, 22))
    switch = net.op("Switch", x, net.op("Greater", 1.0, 0.0))
    net.op("Merge", net.op("Neg", switch), net.op("Relu", f"{switch}:1"), N=2)


@pytest.mark.parametrize(("make", "channels"), [(widening, 2), (narrowing, 22), (with_branch, 2)])
def test_tensor_too_large_for_a_texture_falls_back_in_that_call(bench, make, channels):
    calls = [[[1, side, side, channels]] for side in (4, 16, 4)]
    original, result = bench.models(built(make), calls[0])
    found = bench.run(result, calls, flags=SMALL_DEVICE)
    assert_same(found, bench.run(original, calls, has_loader=False, flags=SMALL_DEVICE))
    assert [bool(each) for each in found["fallbacks"]] == [False, True, True]
    assert "texture" in found["fallback"] and len(found["warnings"]) == 1
    assert make is with_branch or found["atEnd"] == found["atStart"]


def test_inner_tensor_too_large_for_a_texture_falls_back(bench):
    """Tuned textures are as wide as a power of two, and stock ones need not be."""
    net, calls = Net(), [[[1, 28, 30, 2]]]
    net.conv(net.conv(net.input(1, 28, 30, 2), (1, 1, 2, 17)), (1, 1, 17, 2))
    original, result = bench.models(net, calls[0])
    found = bench.run(result, calls, flags={"WEBGL_MAX_TEXTURE_SIZE": 63})
    assert_same(found, bench.run(original, calls, "cpu", has_loader=False))
    assert "needs a texture of 64x" in found["fallback"]


def test_weights_too_large_for_a_texture_fall_back(bench):
    net, calls = Net(), [[[2, 101]]]
    net.dense(net.input(-1, 101), 101, 104)
    original, result = bench.models(net, calls[0])
    found = bench.run(result, calls, flags={"WEBGL_MAX_TEXTURE_SIZE": 60})
    assert_same(found, bench.run(original, calls, "cpu", has_loader=False))
    assert "needs a texture of 64x" in found["fallback"]


@pytest.mark.parametrize(
    ("mishap", "at", "reason"),
    [
        ("lost context", "load", "context was lost"),
        ("lost context", 0, "context was lost"),
        ("lost context", 1, "context was lost"),
        ("new backend", 1, "context was lost"),
        ("other backend", 1, "backend has changed"),
        ("no memory", "load", "out of memory"),
        ("no memory", 1, "out of memory"),
    ],
)
@pytest.mark.parametrize("measure", [Measure.TUNED_KERNELS, Measure.PLANNED])
def test_results_stay_right_after_a_mishap(bench, mishap, at, reason, measure):
    calls = [[[n, *SHAPES[pyramid]]] for n in (1, 2, 1)]
    original, result = bench.models(built(pyramid), calls[0], measure)
    found = bench.run(result, calls, mishap=mishap, mishapAt=at)
    assert_same(found, bench.run(original, calls, "cpu", has_loader=False))
    assert reason in found["fallback"] and (found["fallbacks"][0] is None) == (at == 1)


def test_input_that_was_lost_with_the_context_is_not_read_as_zeros(bench):
    calls = [[[1, *SHAPES[pyramid]]]]
    result = bench.models(built(pyramid), calls[0])[1]
    with pytest.raises(PageError, match="An input was lost"):
        bench.run(result, calls, place="packed", mishap="lost context", mishapAt="inputs")


def test_fallback_without_float_textures(bench):
    net = Net()
    net.dense(net.input(-1, 3), 3, 5)
    flags = {"WEBGL_RENDER_FLOAT32_ENABLED": False}
    found = bench.run(bench.models(net, [[1, 3]])[1], [[[1, 3]]], flags=flags)
    assert "float32 textures" in found["fallback"]


@pytest.mark.parametrize("measure", [Measure.ENCODED_WEIGHTS, Measure.PLANNED])
def test_result_is_a_stock_model_too(bench, measure):
    calls = [[[2, *SHAPES[pyramid]]]]
    original, result = bench.models(built(pyramid), calls[0], measure)
    assert_same(*(bench.run(each, calls, "cpu", has_loader=False) for each in (result, original)))
    assert (
        open_artifact(result, InputOptions()).outputs
        == open_artifact(original, InputOptions()).outputs
    )
    assert json.loads((result / "model.json").read_text())["format"] == "graph-model"


def test_image_that_is_too_small_is_refused(bench):
    net = Net()
    net.conv(net.input(1, -1, -1, 3), (5, 5, 3, 2), padding="VALID")
    with pytest.raises(PageError, match="An image of 3x3 is too small"):
        bench.run(bench.models(net, [[1, 8, 8, 3]])[1], [[[1, 3, 3, 3]]])
