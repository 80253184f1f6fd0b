"""What of PyTorch's formats needs no torch."""

import json
import zipfile

import pytest
from torch_support import given

from tensortune.core.errors import UsageError
from tensortune.graph.formats.torch.pt2 import reader as pt2
from tensortune.graph.formats.torch.pt2.sizes import evaluate
from tensortune.graph.formats.torch.torchscript import reader as torchscript
from tensortune.graph.ir import Effect, Role

S = "Symbol('s', positive=True, integer=True)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Add(FloorDiv(Add({S}, Integer(-1)), Integer(2)), Integer(1))", 4),
        (f"CeilToInt(FloatTrueDiv(ToFloat({S}), Float('2.0', precision=53)))", 4),
        (f"Min(Pow({S}, Integer(2)), Integer(50))", 49),
        (f"GreaterThan({S}, Integer(8))", False),
        (f"Mul({S}, Symbol('u0', integer=True))", None),
        (f"FloorDiv({S}, Integer(0))", None),
        (f"Pow({S}, Pow({S}, Integer(20)))", None),
        ("Max(1, (2*s + 1)//4 - 1)", 2),
        ("s**2 >= -s", True),
        ("__import__('os').getpid()", None),
    ],
)
def test_sizes(text, expected):
    assert evaluate(text, {"s": 7}) == expected


def chain(path, targets, stack=""):
    def tensor(index):
        return {"as_tensor": {"name": f"t{index}"}}

    meta = {"dtype": 7, "sizes": [{"as_int": 2}], "strides": [{"as_int": 1}]}
    graph = {
        "inputs": [tensor(0)],
        "outputs": [tensor(len(targets))],
        "nodes": [
            {
                "target": f"torch.ops.{target}.default",
                "inputs": [{"name": "self", "arg": tensor(index)}],
                "outputs": [tensor(index + 1)],
                "metadata": {"nn_module_stack": stack},
            }
            for index, target in enumerate(targets)
        ],
        "tensor_values": {f"t{index}": meta for index in range(len(targets) + 1)},
    }
    signature = {"input_specs": [{"user_input": {"arg": tensor(0)}}], "output_specs": []}
    program = {
        "graph_module": {"graph": graph, "signature": signature},
        "range_constraints": {},
        "schema_version": {"major": 7},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("serialized_exported_program.json", json.dumps(program))
        archive.writestr("serialized_state_dict.pt", b"")
        archive.writestr("serialized_constants.pt", b"")
    return pt2.read(path, given()).graph.nodes


def test_a_long_chain_of_changes_to_an_input(tmp_path):
    nodes = chain(tmp_path / "long.pt2", ["aten.relu_"] * 10_000)
    assert {node.effect for node in nodes} == {Effect.WRITES}
    assert nodes[-1].after == (nodes[-2].name,)


@pytest.mark.parametrize("path", ["layers.0.1", "getattr(L['self'].layers[0], '1')"])
def test_blocks_as_torch_2_5_writes_them(path, tmp_path):
    (node,) = chain(tmp_path / "old.pt2", ["aten.relu"], f"L__self__,,Net;key,{path},torch.nn.ReLU")
    assert node.scope == ("layers.0", "1")


def test_another_librarys_operator_is_unknown_and_may_return_its_input(tmp_path):
    custom, change = chain(tmp_path / "custom.pt2", ["mine.relu", "aten.relu_"])
    assert (custom.op, custom.role, custom.effect) == ("mine::relu", Role.OTHER, Effect.UNKNOWN)
    assert change.effect is Effect.WRITES


@pytest.mark.parametrize(
    ("reader", "member", "cause"),
    [
        (pt2, "model/data/aotinductor/model/a.wrapper.so", "AOTInductor.*torch.export.save"),
        (pt2, "notes.txt", "holds no exported program"),
        (torchscript, "model/data.pkl", "holds no TorchScript"),
    ],
)
def test_an_archive_without_a_graph(reader, member, cause, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "model.zip", "w") as archive:
        archive.writestr(member, b"x")
    with pytest.raises(UsageError, match=rf"model\.zip.*{cause}"):
        reader.read(path, given())
