"""A model that is given as `file.py:function`: its inputs, axes, errors and runtime."""

import itertools
import textwrap

import numpy as np
import pytest

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import Child
from tensortune.graph.inputs import InputOptions, parse_specifications

pytestmark = pytest.mark.framework
HEAD = """\
import numpy as np, torch
from torch import nn, ones, randn
from torch.nn import functional as F
def ids(*shape): return torch.randint(0, 5, shape)
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.table = nn.Linear(6, 4), nn.Embedding(50, 6)
        self.rnn, self.conv = nn.GRU(6, 4), nn.Conv2d(3, 2, 3)
"""
NUMBERS = itertools.count()


@pytest.fixture
def write(tmp_path):
    def write(parameters, result, examples=None):
        path = tmp_path / f"net{next(NUMBERS)}.py"
        returned = f"Net(), {examples}" if examples else "Net()"
        path.write_text(
            f"{HEAD}    def forward(self, {parameters}):\n        return {result}\n"
            f"def build():\n    return {returned}\n"
        )
        return path.with_name(f"{path.name}:build")

    return write


def described(path, *flags, **sample):
    from tensortune.optimize.pytorch.signature import describe

    return describe(path, InputOptions(specifications=parse_specifications(flags)), sample, None)


def shapes(slots):
    return " ".join(f"{name}:{','.join(map(str, slot.shape))}" for name, slot in slots.items())


def outputs(artifact, arrays):
    import torch

    from tensortune.optimize.runtimes.pytorch import loader

    with torch.enable_grad():  # Puts back what the runtime turns off.
        return list(map(np.asarray, loader.load(artifact, None).bind(arrays)()))


MASKED = "x, mask", "(self.table(x) * mask[..., None]).sum(1)"
AXES = {
    "plain": ("x", "self.linear(x)", "randn(4, 6)", "x:batch,6"),
    "batch equals width": ("x", "self.linear(x)", "randn(6, 6)", "x:batch,6"),
    "tied": (*MASKED, "(ids(2, 9), ones(2, 9))", "x:batch,length mask:batch,length"),
    "batch of one": (*MASKED, "(ids(1, 9), ones(1, 9))", "x:batch,length mask:batch,length"),
    "all equal": (*MASKED, "(ids(4, 4), ones(4, 4))", "x:batch,length mask:batch,length"),
    "two lengths": (
        "a, b",
        "a.sum(1) + b.sum(1)",
        "(randn(2, 8), randn(2, 8))",
        "a:batch,length b:batch,length_2",
    ),
    "broadcast": (
        "x, w",
        "self.linear(x * w)",
        "(randn(4, 6), randn(4, 1))",
        "x:batch,6 w:batch,1",
    ),
    "sequence first": ("x", "self.rnn(x)", "randn(9, 2, 6)", "x:length,batch,6"),
    "state": (
        "x, h0",
        "self.rnn(x, h0)",
        "(randn(9, 1, 6), randn(1, 1, 4))",
        "x:length,batch,6 h0:1,batch,4",
    ),
    "picture": ("x", "self.conv(x).mean((2, 3))", "randn(3, 3, 16, 16)", "x:batch,3,height,width"),
    "flattened": ("x", "self.linear(x.view(-1, 6))", "randn(2, 1, 2, 3)", "x:batch,1,2,3"),
    "square": (
        "x, links",
        "self.linear(x + links @ x)",
        "(randn(2, 5, 6), randn(2, 5, 5))",
        "x:batch,length,6 links:batch,length,length",
    ),
    "two towers": (
        "a, b",
        "self.linear(a), self.linear(b)",
        "(randn(2, 6), randn(2, 6))",
        "a:batch,6 b:batch,6",
    ),
    "constant example": ("x", "x - x.mean(0)", "ones(9, 2, 1)", "x:length,batch,1"),
    "no items": (
        "x, picks",
        "x[picks].sum(0) + x[0]",
        "(randn(9, 4), ids(7) % 2)",
        "x:length,length_3 picks:length_2",
    ),
    "fixed": ("x", "x.view(2, 3)", "randn(6)", "x:6"),
}


@pytest.mark.parametrize("case", AXES)
def test_free_and_tied_axes_are_found_and_every_size_runs(write, case):
    *model, expected = AXES[case]
    artifact = described(write(*model))
    assert shapes(artifact.inputs) == expected
    for name, sizes in artifact.axes.items():
        assert min(sizes) < sizes[0] < max(sizes)
        for size in sizes:
            chosen = {axis: each[0] for axis, each in artifact.axes.items()}
            chosen |= {"batch": 5, name: size}
            arrays = {
                key: np.ones([chosen.get(word, word) for word in slot.shape], slot.dtype)
                for key, slot in artifact.inputs.items()
            }
            for array, slot in zip(
                outputs(artifact, arrays), artifact.results.values(), strict=True
            ):
                assert array.shape == tuple(chosen.get(word, word) for word in slot.shape)


def test_sizes_keep_to_multiples_and_limits(write):
    result = "(x + ones(64)[: x.shape[1]]).view(len(x), -1, 16).sum(1)"
    sizes = described(write("x", result, "randn(2, 48)")).axes["length"]
    assert sizes[0] == 48
    assert set(sizes[1:]) >= {32, 64}
    assert all(size % 16 == 0 and size <= 64 for size in sizes)


def test_a_number_fixes_tied_axes_and_a_name_names_them(write):
    path = write(*MASKED, "(ids(2, 9), ones(2, 9))")
    fixed = described(path, "x:n,20")
    assert (shapes(fixed.inputs), fixed.axes) == ("x:batch,20 mask:batch,20", {})
    assert fixed.examples[0]["mask"].shape == (2, 20)
    assert shapes(described(path, "mask:3,tokens").inputs) == "x:3,tokens mask:3,tokens"


def test_an_axis_that_cannot_be_freed_is_remarked(write):
    artifact = described(write("x", "self.linear(x)", "randn(4, 6)"), "x:batch,width")
    assert shapes(artifact.inputs) == "x:batch,6"
    assert "Axis width of x stays at 6" in artifact.remarks[0]


BINDINGS = {
    "keywords out of order": ("a, b", "a - b", "dict(b=ones(2), a=3 * ones(2))", ["a", "b"]),
    "list of arguments": ("a, b", "a - b", "[3 * ones(2), ones(2)]", ["a", "b"]),
    "list as argument": ("xs", "torch.cat(xs) * 2", "[ones(2)]", ["xs.0"]),
    "dictionary as argument": ("d", "d.pop('a') * 2", "dict(a=ones(2))", ["d.a"]),
    "nested": ("d", "d['p'][0] + d['p'][1]", "({'p': (ones(2), ones(2))},)", ["d.p.0", "d.p.1"]),
    "numpy": ("a", "a * 2", "np.ones(2, 'float32')", ["a"]),
    "starred": ("a, *rest", "a - rest[0]", "(3 * ones(2), ones(2))", ["a", "rest_0"]),
    "any keywords": ("**named", "named['a'] * 2", "dict(a=ones(2))", ["a"]),
    "both": ("a, /, *, b", "a - b", "((3 * ones(2),), dict(b=ones(2)))", ["a", "b"]),
    "constant": ("a, scale", "a * scale", "(ones(2), 2)", ["a"]),
}


@pytest.mark.parametrize("case", BINDINGS)
def test_examples_are_bound_by_name(write, case):
    *model, names = BINDINGS[case]
    artifact = described(write(*model))
    assert list(artifact.inputs) == names
    assert outputs(artifact, artifact.examples[0])[0].tolist() == [2, 2]
    assert any("scale=2" in remark for remark in artifact.remarks) == (case == "constant")


def test_outputs_keep_their_keys(write):
    artifact = described(write("x", "dict(a=x, b=(x[0] > 0, None), n=3)", "randn(2, 3)"))
    assert artifact.outputs == ("a", "b.0")
    assert [slot.dtype for slot in artifact.results.values()] == ["float32", "bool"]


def test_types_and_ranges_follow_from_shapes_alone(write):
    result = (
        "self.table(a.t()).sum(0) + F.embedding(b[:, 0], self.linear.weight)"
        " + self.linear(x).masked_fill(hide, 0).sum()"
    )
    flags = "a:batch,n", "b:batch,1", "x:batch,6", "hide:batch,4"
    artifact = described(write("a, b, x, hide", result), *flags)
    dtypes = [slot.dtype for slot in artifact.inputs.values()]
    assert dtypes == ["int64", "int64", "float32", "bool"]
    assert {name: hint.range for name, hint in artifact.hints.items()} == {
        "a": (0, 49),
        "b": (0, 3),
    }
    assert artifact.axes["n"][0] == 64


def test_a_whole_range_gives_floats_where_integers_fail(write):
    artifact = described(write("x", "self.linear(x)"), "x:batch,6:0..255")
    assert artifact.inputs["x"].dtype == "float32"
    assert 1 < artifact.examples[0]["x"].max() <= 255


def test_a_sample_is_narrowed_and_cut(write):
    artifact = described(write(*MASKED), mask=np.ones((500, 12)), x=np.ones((500, 12), int))
    assert shapes(artifact.inputs) == "x:batch,length mask:batch,length"
    assert artifact.inputs["mask"].dtype == "float32"
    assert artifact.examples[0]["x"].shape == (8, 12)


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        (MASKED, (), "needs values for x, mask.*--input x:batch,16"),
        (MASKED, ("x:2,3", "mast:2,3"), "no input named mast. Did you mean mask"),
        (MASKED, ("x:2,3:0..5000", "mask:2,3"), r"fails on x \(int64.*IndexError.*line 11\)"),
        (("x", "self.linear(x)", "randn(2, 6)"), ("x:2,7",), "fails on x .*cannot be multiplied"),
        (("x", "self.linear(x)", "randn(2, 6)"), ("x:2",), "shapes of input x do not agree"),
        (("x, y", "x", "ones(1)"), (), r"do not fit forward\(x, y\)"),
        (("x", "x.tolist()", "ones(1)"), (), "of type list, holds no tensor"),
    ],
)
def test_inputs_that_do_not_work_are_explained(write, model, flags, message):
    with pytest.raises(UsageError, match=message):
        described(write(*model), *flags)


@pytest.mark.parametrize(
    ("text", "function", "message"),
    [
        (None, ":build", "no such file"),
        ("def make(): pass\ndef other(x): pass", "", r"needs a function.*Candidates: make\.$"),
        ("def build(): pass", ":biuld", "Did you mean build"),
        ("def build(size): pass", ":build", "no arguments, but needs size"),
        ("def build():\n  1 / 0", ":build", r"ZeroDivisionError.*\(bad.py, line 2\)"),
        ("import sys\nsys.exit(3)", ":build", r"Importing.*SystemExit: 3 \(bad.py, line 2\)"),
        ("\ndef build(:", ":build", "SyntaxError.*line 2"),
        ("def build(): return 1, 'a'", ":build", r"must return.*returned \(int, str\)"),
    ],
)
def test_a_function_that_does_not_work_is_explained(tmp_path, text, function, message):
    if text:
        (tmp_path / "bad.py").write_text(text)
    with pytest.raises(UsageError, match=message):
        described(tmp_path / f"bad.py{function}")


def test_every_process_builds_the_same_plain_module(tmp_path):
    import torch

    from tensortune.optimize.pytorch.loader import open_source

    (tmp_path / "beside_the_model.py").write_text("import random\nSCALE = random.random()")
    text = """
        import numpy as np, torch
        from beside_the_model import SCALE
        class Scale(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.scale = SCALE * np.random.rand()
            def forward(self, x):
                return x * self.scale
        def build():
            layers = torch.nn.LazyLinear(3), torch.nn.Dropout(), torch.nn.DataParallel(Scale())
            return torch.nn.DataParallel(torch.nn.Sequential(*layers)), torch.randn(2, 5)
        if __name__ == "__main__":
            raise SystemExit
    """
    (tmp_path / "my-model.py").write_text(textwrap.dedent(text))
    path = tmp_path / "my-model.py:build"
    artifact = described(path)
    example = artifact.examples[0]
    with Child() as child:
        loader = "tensortune.optimize.runtimes.pytorch.loader"
        child.call("tensortune.optimize.runtimes.worker", "load", loader, artifact, 1)
        theirs, _ = child.call("tensortune.optimize.runtimes.worker", "run", example)
    np.testing.assert_array_equal(outputs(artifact, example), theirs)
    scripted = torch.jit.script(open_source(artifact).module)
    np.testing.assert_allclose(scripted(torch.tensor(example["input"])).detach(), theirs[0])
    assert not list(tmp_path.rglob("__pycache__"))


def test_inputs_that_are_changed_in_place_are_put_back(write):
    import torch

    from tensortune.optimize.runtimes.pytorch import loader

    artifact = described(write("d", "d.pop('x').mul_(2).unsqueeze_(0)", "dict(x=ones(2))"))
    with torch.enable_grad():
        run = loader.load(artifact, None).bind(artifact.examples[0])
        assert [run()[0].tolist() for _ in range(3)] == [[[2, 2]]] * 3
    assert artifact.examples[0]["d.x"].tolist() == [1, 1]
