"""An unsafe fix is offered for the code that runs after it, and not for the code that raises."""

from textwrap import indent

import pytest
from fix_oracle import output_of, run
from fix_programs import MAIN, Copy

from tensortune.checker.rules.torch.traced_control_flow import torchscript_api

pytestmark = pytest.mark.framework


def assert_offered_and_runs(folder, code, program):
    assert output_of({MAIN: program})
    copy = Copy(folder, {MAIN: program}, code)
    assert copy.fix(unsafe=True)
    assert output_of(copy.files)


def assert_refused_and_raises(folder, code, program, edited):
    assert output_of({MAIN: program})
    assert run({MAIN: edited}).error
    assert Copy(folder, {MAIN: program}, code).safeties() == [None]


def block(code, levels):
    """Indent statements that are written on one line, with `;` for a line break."""
    return indent(code.replace("; ", "\n"), "    " * levels)


# TT501

MODULE = """\
import math

import torch
import torch.nn.functional as F
from torch import nn

SCALE = 2


def scaled(x, factor: float = 2.0):
    return x * factor


def shifted(x, offset):
    return x + offset


class Wrapper(nn.Module):
    def forward(self, *args, **kwargs):
        return args[0]


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.width = width
        self.layers = nn.Sequential(nn.Linear(width, width), nn.ReLU())

    def forward(self, x):
        return self.layers(x) / self.width


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.part = {part}

    def halved(self, x):
        return x / 2

    def forward(self, x):
        if x.sum() < 0:
            x = -x
{body}


print(torch.jit.{call}(torch.ones(2, 2)))
"""
BLOCKS = "nn.ModuleList([Block(2) for _ in range(2)])"
SCRIPTED = [
    ("Block(2)", "return self.part(self.halved(x))"),
    (BLOCKS, "for each in self.part:;     x = each(x); return x"),
    ("nn.Parameter(torch.ones(2))", "return F.relu(x @ self.part, inplace=True), x"),
    ("True", "if self.part and not self.training:;     x = x + 1; return x"),
    ("0", "return scaled(x) + scaled(x, math.sqrt(x.size(0))) * math.pi"),
    ("0", "rows, columns = x.shape; return x.view(rows * columns)[1:, None]"),
    ("0", "rows = []; for row in x:;     rows.append(row.max()); return torch.stack(rows)"),
    ("0", "while x.sum() < 9:;     x = x * 2; return x if x.any() else -x"),
    ("0", "assert x.dim() == 2; x[0] = 1; return torch.cat((x, x), dim=max(x.ndim - 1, 0))"),
    (
        "0",
        "if x.any():;     y = x; else:;     y = torch.zeros(x.shape, dtype=torch.float); return y",
    ),
]
NOT_SCRIPTED = [
    ("Wrapper()", "return self.part(x)"),
    ("Wrapper()", "return x"),
    ("nn.Sequential(Block(2), Wrapper())", "return self.part(x)"),
    ("nn.Dropout(0)", "return self.part(x)"),
    ("lambda x: x", "return self.part(x)"),
    (BLOCKS, "for at in range(2):;     x = self.part[at](x); return x"),
    (BLOCKS, "for each in self.part:;     x = each(x);     break; return x"),
    ("0", "return x * SCALE"),
    ("0", "return scaled(x, 2)"),
    ("0", "return shifted(x, 1)"),
    ("0", "total = 0; for row in x:;     total = total + row; return total"),
    ("0", "if x.any():;     y = -x; return y"),
    ("0", "for row in x:;     last = row; return last"),
    ("0", "if x.any():;     return x; return x, x"),
    ("0", "n = 1 if x.any() else 0.5; return x * n"),
    ("0", "first, second = x; return first + second"),
    ("0", "return x.sum(axis=1, keepdims=True)"),
    ("0", "return F.interpolate(x[None], scale_factor=2)"),
    ("0", "return x.view(*x.shape)[0] + torch.from_numpy(x.numpy())"),
    ("0", "return torch.stack(tuple(row for row in x))"),
]


def module(part, body, call="trace(Net().eval(), torch.ones(2, 2))"):
    return MODULE.format(part=part, body=block(body, 2), call=call)


@pytest.mark.parametrize(("part", "body"), SCRIPTED)
def test_module_within_torchscript_is_scripted(tmp_path, part, body):
    assert_offered_and_runs(tmp_path, "TT501", module(part, body))


@pytest.mark.parametrize(("part", "body"), NOT_SCRIPTED)
def test_module_beyond_torchscript_stays_traced(tmp_path, part, body):
    edited = module(part, body, "script(Net().eval())")
    assert_refused_and_raises(tmp_path, "TT501", module(part, body), edited)


def test_function_of_a_list_stays_traced(tmp_path):
    program = """\
import torch

def first(parts):
    return parts[0] if parts[1].sum() > 0 else parts[1]

parts = [torch.ones(2), torch.ones(2)]
print(torch.jit.trace(first, (parts,))(parts))
"""
    edited = program.replace("trace(first, (parts,))", "script(first)")
    assert_refused_and_raises(tmp_path, "TT501", program, edited)


def test_torchscript_has_every_listed_name_with_the_listed_result():
    import torch
    from torch._jit_internal import _try_get_dispatched_fn
    from torch.jit import script
    from torch.jit._builtins import _find_builtin

    def results(name):
        schemas = torch._C._jit_get_schemas_for_operator(f"aten::{name}")
        return {str(schema.returns[0].type) for schema in schemas if len(schema.returns) == 1}

    spelt = {"TENSOR": "Tensor", "TENSORS": "List[Tensor]", "INT": "int", "NUMBER": "number"}
    casts = {"float", "long"}  # The compiler rewrites these to `to`.
    for name, result in torchscript_api.TENSOR_METHODS.items():
        assert name in casts or spelt[result.name] in results(name), name
    for name in torchscript_api.FUNCTIONS:
        module_name, _, last = name.rpartition(".")
        if module_name.startswith("torch"):
            function = getattr(torch if module_name == "torch" else torch.nn.functional, last)
            assert _find_builtin(function) or _try_get_dispatched_fn(function) or script(function)


@pytest.mark.parametrize("name", sorted(torchscript_api.LAYERS))
def test_listed_layer_can_be_scripted(name):
    import inspect

    import torch

    layer = getattr(torch.nn, name.rpartition(".")[2])
    parameters = inspect.signature(layer).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    scripted = torch.jit.script(layer(*[2] * len(required)))
    assert str(scripted.forward.schema).endswith("-> Tensor")


# TT303

LOOP = """\
import math

import tensorflow as tf

RATES = [0.5] * 100
weights = tf.Variable(tf.ones([3, 3]))
layer = tf.keras.layers.Dense(2)
seen = []


def relaxed(state, rate):
    return state - rate * tf.tanh(state)


def remember(state):
    seen.append(state)
    return state


@tf.function{options}
def simulate(x, rows):
{before}
    for i in {counter}(100):
{body}
    return {result}


print(simulate(tf.ones([3, 3]), tf.ones([100, 3])))
"""
IN_GRAPH = [
    ("pass", "x = relaxed(x, 0.1)", "x"),
    ("pass", "x = tf.nn.softmax(tf.matmul(x, weights)) + rows[i]", "x"),
    ("pass", "noise = tf.random.normal(tf.shape(x)); x += noise * tf.cast(i, tf.float32)", "x"),
    ("pass", "weights.assign_add(x * float(i))", "weights + 0"),
    ("pass", "if i % 2 == 0:;     x = tf.sin(x); x = x / 2", "x"),
    ("total = 0.0", "total += tf.reduce_sum(x * rows[i, 0])", "total"),
    ("v = tf.zeros_like(x)", "v = v - 0.1 * x; x = x + 0.1 * v", "x"),
    ("kept = tf.TensorArray(tf.float32, 100)", "kept = kept.write(i, tf.sin(x))", "kept.stack()"),
]
UNROLLED = [
    ("pass", "x = tf.reduce_sum(x, 0)[None] * 0.1", "x"),
    ("x = x[0]", "x = tf.tanh(x + weights)", "x"),
    ("pass", "x = tf.cast(tf.sin(x), tf.float64)", "x"),
    ("pass", "x = tf.pad(layer(x), [[0, 1], [0, 1]])", "x"),
    ("total = 0", "total += tf.reduce_sum(x)", "total"),
    ("total = 0.0", "total += tf.sin(x)", "total"),
    ("total = tf.zeros([])", "total += rows[i]", "total"),
    ("time = 0.0", "time += 0.1; x = tf.sin(x) * math.cos(time)", "x"),
    ("pass", "x = tf.sin(x) * RATES[i]", "x"),
    ("pass", "x = tf.sin(x) / (i + 1)", "x"),
    ("pass", "x = relaxed(x, i / 100)", "x"),
    ("pass", "x = tf.sin(x) + tf.constant(i, tf.float32)", "x"),
    ("pass", "if i == 0:;     first = x; x = tf.sin(x) + first", "x"),
    ("pass", "x = tf.sin(remember(x))", "tf.stack(seen)"),
    ("parts = []", "parts = parts + [tf.sin(x)]", "tf.stack(parts)"),
]


def loop(before, body, result, counter="range", options=""):
    parts = {"before": block(before, 1), "body": block(body, 2), "result": result}
    return LOOP.format(**parts, counter=counter, options=options)


@pytest.mark.parametrize("case", IN_GRAPH, ids=lambda case: case[1])
def test_steady_loop_goes_into_the_graph(tmp_path, case):
    assert_offered_and_runs(tmp_path, "TT303", loop(*case))


@pytest.mark.parametrize("case", UNROLLED, ids=lambda case: case[1])
def test_any_other_loop_stays_unrolled(tmp_path, case):
    assert_refused_and_raises(tmp_path, "TT303", loop(*case), loop(*case, counter="tf.range"))


def test_loop_without_autograph_stays_unrolled(tmp_path):
    programs = (loop(*IN_GRAPH[0], name, "(autograph=False)") for name in ("range", "tf.range"))
    assert_refused_and_raises(tmp_path, "TT303", *programs)


def test_loop_of_a_layer_stays_unrolled(tmp_path):
    program = """\
import tensorflow as tf

class Settle(tf.keras.layers.Layer):
    def call(self, x):
        for _ in range(100):
            x = tf.tanh(x)
        return x

settle = Settle()

@tf.function
def forward(x):
    return settle(x)

print(forward(tf.ones(2)))
"""
    assert_refused_and_raises(tmp_path, "TT303", program, program.replace("range", "tf.range"))


# TT506

LOADER = """\
import numpy as np
import torch

class Rows(torch.utils.data.Dataset):
    def __init__(self, transform):
        self.transform = transform
        self.log = {log}

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.transform(np.load("row.npy"))

{guard}
    np.save("row.npy", np.arange(3))
    print(list(torch.utils.data.DataLoader(Rows({transform}), batch_size=2)))
"""
PICKLED = {"log": "None", "guard": 'if __name__ == "__main__":', "transform": "np.square"}


@pytest.mark.parametrize(
    "change",
    [{}, {"log": "open(__file__)"}, {"guard": "if True:"}, {"transform": "lambda row: row"}],
    ids=str,
)
def test_workers_are_offered_if_a_spawned_one_can_start(tmp_path, change):
    program = LOADER.format(**PICKLED | change)
    assert Copy(tmp_path, {MAIN: program}, "TT506").safeties() == [None if change else "unsafe"]
