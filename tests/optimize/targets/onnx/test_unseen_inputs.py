"""An export by `torch.export` is right, or raises, on inputs that verification need not try."""

import math
from pathlib import Path

import numpy as np
import pytest

from tensortune.optimize.types import Artifact, TensorSpec

pytestmark = [pytest.mark.framework, pytest.mark.filterwarnings("ignore")]
REFUSED = "outside_the_exported_range"


@pytest.fixture
def torch(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import torch

    torch.manual_seed(0)
    return torch


def sample(length=12, other=6, rows=(2, 2)):
    random = np.random.default_rng(0)
    shapes = {"x": (rows[0], length, 8), "y": (rows[1], other, 8)}
    return {name: random.normal(size=shape).astype("float32") for name, shape in shapes.items()}


class Export:
    """Of a function of a module with these layers, and of two sequences."""

    def __init__(self, forward, dtype="float32", **layers):
        import torch

        from tensortune.optimize.pytorch.source import Input, Source
        from tensortune.optimize.targets.onnx.export import export

        class Model(torch.nn.ModuleDict):
            def forward(self, x, y):
                return forward(self, x, y)

        self.source = Source(Model(layers).eval(), {name: Input(name) for name in "xy"})
        inputs = {name: TensorSpec("float32", ("batch", f"{name}_length", 8)) for name in "xy"}
        results = {"output": TensorSpec(dtype, None)}
        original = Artifact(Path("model.py"), "eager", inputs, ("output",), {}, (), results)
        self.model, self.notes = export(self.source, [sample()], original)

    def run(self, arrays):
        import onnxruntime

        session = onnxruntime.InferenceSession(self.model.SerializeToString())
        return session.run(None, arrays)[0]

    def require_same(self, arrays, share=1e-4):
        from tensortune.optimize.pytorch.axis_probes import result_of

        np.testing.assert_allclose(self.run(arrays), result_of(self.source, arrays), share, share)

    def require_error(self, arrays, cause=REFUSED):
        with pytest.raises(Exception, match=cause):
            self.run(arrays)

    def fuse(self):
        from tensortune.optimize.targets.onnx.attention import _fused
        from tensortune.optimize.targets.onnx.graphs import operators

        self.model = _fused(self.model, sample())
        assert operators(self.model)["Attention"] == 1


def heads(x, count=2):
    return x.unflatten(-1, (count, -1)).transpose(1, 2)


def test_a_slice_must_stay_as_it_was_to_its_axis(torch):
    from tensortune.optimize.targets.onnx.optimizers import slim

    export = Export(lambda _, x, y: (part := x[:, : y.size(1) + 20]).sum(1) / part.size(1))
    assert export.notes == ["As exported, it raises an error unless `20 + y.size(1) > x.size(1)`."]
    export.require_same(sample(22, 3))
    export.require_error(sample(23, 3))
    export.model = slim(export.model)
    export.require_error(sample(24, 3))


def test_a_librarys_branch_on_a_remainder_is_checked(torch):
    code = "lambda _, x, y: x + 1 if (x.size(1) // 2 + y.size(1)) % 11 else x"
    export = Export(eval(code, {"__name__": "transformers.padding"}))
    export.require_same(sample(3, 9))
    export.require_error(sample(5, 9))


def test_tied_axes_broadcast_only_where_that_is_right(torch):
    Export(lambda _, x, y: x + y[:, :1]).require_same(sample(rows=(3, 1)))
    export = Export(lambda _, x, y: (both := x + y[:, :1]).sum(0) / both.size(0))
    export.require_same(sample(rows=(1, 1)))
    export.require_error(sample(rows=(3, 1)))


def test_queries_that_see_no_key_give_zeros_but_nan_on_the_fast_path(torch):
    def forward(self, x, y):
        cross = self.cross(x, y, y, y[..., 0] < -3, need_weights=False)[0]
        return torch.stack([cross, self.own(x, x, x, x[..., 0] < -3, need_weights=False)[0]])

    layers = {n: torch.nn.MultiheadAttention(8, 2, batch_first=True) for n in ("cross", "own")}
    arrays = sample()
    arrays["x"][0, :, 0] = arrays["y"][1, :, 0] = -4
    Export(forward, **layers).require_same(arrays)


def test_keys_and_values_may_have_different_numbers_of_heads(torch):
    attend = torch.nn.functional.scaled_dot_product_attention

    def forward(_, x, y):
        return attend(heads(x, 4), heads(y, 4)[:, :1], heads(y, 4)[:, :2], enable_gqa=True)

    Export(forward).require_same(sample())


def test_fused_attention_gives_zeros_where_an_additive_mask_hides_all(torch):
    def forward(self, x, y):
        bias = torch.where(y[:, None, None, :, 0] > -3, 0.0, -math.inf)
        projected = (heads(self[name](y)) for name in "qkv")
        result = torch.nn.functional.scaled_dot_product_attention(*projected, bias, scale=0.5)
        return result.transpose(1, 2).flatten(2) + x.mean()

    export, arrays = Export(forward, **{name: torch.nn.Linear(8, 8) for name in "qkv"}), sample()
    arrays["y"][0, :, 0] = -4
    export.fuse()
    export.require_same(arrays)


def test_fused_attention_refuses_a_mask_of_fractions(torch):
    def forward(self, x, y):
        q, k, v = (heads(self[name](y)) for name in "qkv")
        bias = (1 - y[:, None, None, :, 0]) * -5.0
        result = (q @ k.transpose(-1, -2) / 2 + bias).softmax(-1) @ v
        return result.transpose(1, 2).flatten(2) + x.mean()

    export, arrays = Export(forward, **{name: torch.nn.Linear(8, 8) for name in "qkv"}), sample()
    export.fuse()
    export.require_error(arrays, "out of data bounds")
    arrays["y"][..., 0] = arrays["y"][..., 0] > 0
    export.require_same(arrays)


def test_division_is_exact_for_large_integers_and_on_multiples(torch):
    def forward(_, x, y):
        large, whole = x.mul(100).long() * 10_000_019, x.round()
        results = [torch.div(large, -60, rounding_mode=mode) for mode in ("floor", "trunc")]
        return torch.stack([*results, (whole // 0.1).long(), (whole // -0.3).long()])

    Export(forward, "int64").require_same(sample(), share=0)


def test_logaddexp_takes_large_and_infinite_values(torch):
    arrays = sample()
    arrays["x"] *= 200
    arrays["x"][0, :3] = -np.inf
    Export(lambda _, x, y: torch.logaddexp(x, x.flip(2))).require_same(arrays)
