"""Exported programs and TorchScript, against torch's own answers."""

import importlib
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from torch_support import (
    given,
    nodes_of,
    operators_run,
    parameters,
    rewritten,
    shapes,
    touching,
    true_multiply_adds,
)

from tensortune.core.errors import UsageError
from tensortune.graph.analyses.structure import Structure
from tensortune.graph.analyze import explain_model
from tensortune.graph.formats.torch.pt2 import reader as pt2
from tensortune.graph.formats.torch.torchscript import reader as torchscript
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Effect, Role
from tensortune.graph.profiling.profiler import profile

pytestmark = [pytest.mark.framework, pytest.mark.filterwarnings("ignore")]
FORMS = ["exported", "scripted", "traced"]


@pytest.fixture(scope="module")
def torch():
    return importlib.import_module("torch")


@pytest.fixture(scope="module")
def models():
    return importlib.import_module("torch_models")


@pytest.fixture(scope="module")
def save(torch, tmp_path_factory):
    def save(form, module, *inputs, **options):
        path = tmp_path_factory.mktemp("model") / (
            "model.pt2" if form == "exported" else "model.pt"
        )
        if form == "exported":
            torch.export.save(torch.export.export(module, inputs, **options), path)
        elif form == "traced":
            torch.jit.trace(module, inputs, check_trace=False).save(str(path))
        else:
            script = torch.jit.script(module)
            (torch.jit.freeze(script) if form == "frozen" else script).save(str(path))
        return path

    return save


@pytest.fixture
def read(monkeypatch):
    """Spares each test a child process, and its import of torch."""

    def call(failure, module, function, *arguments):
        result = getattr(importlib.import_module(module), function)(*arguments)
        return pickle.loads(pickle.dumps(result))

    monkeypatch.setattr(torchscript, "call_in_child", call)
    return lambda path, *specifications, **others: (
        pt2 if path.suffix == ".pt2" else torchscript
    ).read(path, given(*specifications, **others))


@pytest.fixture(scope="module")
def tied(torch, models, save):
    module, ids = models.Tied().eval(), torch.ones(3, dtype=torch.long)
    paths = {form: save(form, module, ids) for form in ("scripted", "traced", "frozen")}
    free = ({0: torch.export.Dim("batch")},)
    return {**paths, "exported": save("exported", module, ids, dynamic_shapes=free)}


@pytest.fixture(scope="module")
def flow(torch, models, save):
    return save("exported", models.Flow(), torch.ones(3, 4))


def count_of(block):
    return sum(1 + sum(map(count_of, node.blocks())) for node in block.nodes())


def with_graph(path, target, change):
    def changed(text):
        program = json.loads(text)
        change(program["graph_module"]["graph"])
        return json.dumps(program)

    return rewritten(path, target, "models/model.json", changed)


@pytest.mark.parametrize("form", FORMS)
def test_counts_shapes_and_blocks_are_torchs(form, tied, read, torch, models):
    model = read(tied[form], "ids:7")
    if form == "exported":
        calls = [n for n in torch.export.load(tied[form]).graph.nodes if n.op == "call_function"]
        expected = sum(node.target.__name__ != "getitem" for node in calls)
    else:
        expected = count_of(torch.jit.load(tied[form]).inlined_graph)
    assert len({node.name for node in nodes_of(model)}) == expected
    assert parameters(model) == sum(each.numel() for each in models.Tied().parameters())
    assert not next(t for t in model.stored if t.name == "layers.0.1.running_var").is_parameter
    assert (model.inputs[0].tensor.dtype, shapes(model.outputs)) == ("int64", [(14, 5)])
    blocks = [node.scope for node in nodes_of(model, "linear")]
    assert blocks == [("layers.0", "0"), ("layers.1", "0"), ("head",)]
    assert [node.role for node in nodes_of(model, "embedding")] == [Role.LOOKUP]
    assert {node.role for node in nodes_of(model, "batch_norm")} == {Role.BATCH_NORM}
    assert {node.role for node in nodes_of(model, "dropout")} == {Role.ALIAS}
    assert [node.op for node in nodes_of(model) if node.effect is Effect.UNKNOWN] == []
    assert model.remarks == ()
    assert Structure(model).live == set(nodes_of(model))


@pytest.mark.parametrize("form", ["exported", "traced"])
def test_training_mode_has_effects(form, save, read, torch, models):
    model = read(save(form, models.Tied(), torch.ones(3, dtype=torch.long)), "ids:3")
    assert {node.effect for node in nodes_of(model, "dropout")} == {Effect.RANDOM}
    norm = nodes_of(model, "batch_norm")[0]
    assert (norm.role, norm.effect) == (Role.REDUCTION, Effect.WRITES)
    assert [t.name for t in norm.overwrites] == [
        "layers.0.1.running_mean",
        "layers.0.1.running_var",
    ]


@pytest.mark.parametrize("form", FORMS)
def test_products_agree_with_torchs_counter(form, save, read, torch, models):
    module, x = models.Products().eval(), torch.ones(2, 4, 6, 8)
    model = read(save(form, module, x), "x:2,4,6,8")
    assert shapes(model.outputs) == [tuple(each.shape) for each in module(x)]
    assert sum(node.multiply_adds or 0 for node in nodes_of(model)) == true_multiply_adds(module, x)


@pytest.mark.parametrize("form", FORMS)
def test_changes_in_place_are_ordered(form, save, read, torch, models):
    model = read(save(form, models.Changes(), torch.ones(2, 3)), "x:2,3")
    (before, after), (change,) = nodes_of(model, "sin"), nodes_of(model, "mul_")
    assert (change.effect, change.overwrites) == (Effect.WRITES, change.inputs[:1])
    assert before.name in change.after and after.after == (change.name,)
    assert before.attributes != after.attributes
    assert nodes_of(model, "tanh")[0].after == ()
    (own,) = nodes_of(model, "relu_")
    assert (own.effect, own.is_in_place, own.role) == (Effect.NONE, True, Role.ACTIVATION)
    assert [tensor.name for tensor in nodes_of(model, "add_")[0].overwrites] == ["calls"]
    assert len({node.attributes for node in nodes_of(model, "empty_like")}) == 2


def test_literal_arguments_tell_nodes_apart(save, read, torch, models):
    model = read(save("exported", models.Changes(), torch.ones(2, 3)))
    first, twin, *others = (node.attributes for node in nodes_of(model, "add"))
    assert first == twin and len({first, *others}) == 3


@pytest.mark.parametrize("name", ["BothTwinsReturned", "OneTwinReturned"])
def test_torchscript_keeps_apart_the_twins_that_it_returns(name, save, read, torch, models):
    path = save("scripted", getattr(models, name)(), x := torch.ones(2))
    [finding] = explain_model(read(path), InputOptions()).findings
    is_merged = operators_run(torch.jit.load(path), x).count("sin") == 1
    assert finding.is_removed_by_runtime == is_merged == (name == "OneTwinReturned")


@pytest.mark.parametrize("form", ["exported", "scripted"])
def test_the_runtime_does_what_is_said_of_it(form, save, read, torch, models):
    x = torch.ones(1, 1, 3, 3)
    path = save(form, models.Wasteful().eval(), x)
    module = torch.export.load(path).module() if form == "exported" else torch.jit.load(path)
    model, run = read(path), operators_run(module, x)
    assert model.runtime.merges_duplicates == (run.count("sin") == 1)
    assert model.runtime.skips_dead_nodes == ("erf" not in run)
    assert model.runtime.folds_constants == ("cumsum" not in run)
    for chain in ("conv2d", "batch_norm", "relu"), ("add", "tanh", "sigmoid"):
        nodes = [nodes_of(model, op)[0] for op in chain]
        assert model.runtime.fuses(nodes) == (not set(chain) <= set(run))


@pytest.mark.parametrize("form", FORMS)
def test_the_profile_names_nodes_and_blocks(form, tied, read):
    model = read(tied[form], "ids:4")
    measured, seconds = profile(model, given("ids:4"))
    assert all(seconds[node] > 0 for node in nodes_of(model, "linear"))
    operators = {each.name for each in measured.operators}
    assert "aten::linear" in operators and "aten::addmm" not in operators
    assert any(each.name.startswith("layers.1") for each in measured.blocks)


# Exported programs


def test_control_flow_becomes_subgraphs(flow, read):
    model = read(flow)
    parts = {n.op: (n.role, *(g.name for g in n.subgraphs)) for n in nodes_of(model) if n.subgraphs}
    assert parts == {
        "higher_order::cond": (Role.BRANCH, "then", "else"),
        "higher_order::while_loop": (Role.LOOP, "condition", "body"),
        "higher_order::map_impl": (Role.LOOP, "body"),
        "higher_order::scan": (Role.LOOP, "body"),
    }
    doubled, total = model.graph.nodes[:2]
    assert (doubled.op, doubled.inputs) == ("aten::mul", model.graph.inputs)
    assert total.inputs == doubled.outputs
    assert shapes(model.outputs) == [(3, 4), (None, 2)]
    assert {node.effect for node in nodes_of(model, "_assert_scalar")} == {Effect.ACTS}


def test_the_profile_reaches_into_subgraphs(flow, read):
    model = read(flow)
    _, seconds = profile(model, given())
    sides = {*nodes_of(model, "sin"), *nodes_of(model, "cos")}
    assert set(nodes_of(model)) - sides < set(seconds) and len(sides & set(seconds)) == 1
    assert min(seconds.values()) > 0


def test_derived_and_bounded_sizes(save, read, torch, models):
    size, module = torch.export.Dim("size", min=4, max=50), models.Derived()
    free = {0: 2 * size + 1}, {0: size}, None
    path = save("exported", module, torch.ones(13), torch.ones(6), 3, dynamic_shapes=free)
    expected = [tuple(each.shape) for each in module(torch.ones(19), torch.ones(9), 3)]
    for model in read(path, "long:19"), read(path, "short:9"), read(path, batch_size=9):
        assert (shapes(model.inputs), shapes(model.outputs)) == ([(19,), (9,)], expected)
    assert read(path).remarks == ("Axis 0 of input short cannot be 1. It is taken as 4.",)
    for wrong in ["long:20"], ["short:51"], ["short:3"], ["short:9", "long:21"]:
        with pytest.raises(UsageError, match=r"^Axis 0 of input \w+ cannot be"):
            read(path, *wrong)


def test_a_functional_program_still_changes_its_buffers(read, torch, models, tmp_path):
    program = torch.export.export(models.Changes(), (torch.ones(2, 3),)).run_decompositions()
    torch.export.save(program, tmp_path / "functional.pt2")
    (write,) = (n for n in nodes_of(read(tmp_path / "functional.pt2")) if n.effect is Effect.WRITES)
    assert write.is_made_up and [tensor.name for tensor in write.overwrites] == ["calls"]


def test_a_package_of_several_programs(read, torch, tmp_path):
    from torch.export.pt2_archive._package import package_pt2

    layers = {"small": torch.nn.Linear(2, 3), "large": torch.nn.Linear(2, 5)}
    programs = {name: torch.export.export(layers[name], (torch.ones(1, 2),)) for name in layers}
    package_pt2(path := tmp_path / "two.pt2", exported_programs=programs)
    assert (read(path).signature, parameters(read(path))) == ("small", 9)
    model = read(path, signature="large")
    assert parameters(model) == 15 and list(profile(model, given())[1]) == nodes_of(model)


def test_the_layout_before_torch_2_8(tied, read, torch, models, tmp_path):
    from torch._export.serde.serialize import serialize

    parts = serialize(torch.export.export(models.Tied().eval(), (torch.ones(3, dtype=torch.long),)))
    with zipfile.ZipFile(path := tmp_path / "old.pt2", "w") as archive:
        archive.writestr("serialized_exported_program.json", parts.exported_program)
        archive.writestr("serialized_state_dict.pt", parts.state_dict)
        archive.writestr("serialized_constants.pt", parts.constants)
        archive.writestr("version", "8.2")
    model = read(path)
    assert parameters(model) == parameters(read(tied["exported"]))
    assert shapes(model.outputs) == [(6, 5)]


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("weights/weight_0", lambda old: None, "weight_0 is missing"),
        ("weights/weight_0", lambda old: old[:-4], r"weight_0 has [\d,]+ of [\d,]+ bytes"),
        ("models/model.json", lambda old: b" " * 2**27, "would inflate"),
        ("models/model.json", lambda old: b"[" * 100_000, "damaged"),
        ("models/model.json", lambda old: old.replace(b'"major": 8', b'"major": 9'), "version 9"),
    ],
)
def test_a_bad_member_is_named(member, change, cause, tied, read, tmp_path):
    with pytest.raises(UsageError, match=rf"bad\.pt2.*{cause}"):
        read(rewritten(tied["exported"], tmp_path / "bad.pt2", member, change))


def test_any_damage_is_a_usage_error_or_harmless(flow, read, tmp_path):
    whole, path, chance = flow.read_bytes(), tmp_path / "bad.pt2", random.Random(0)

    def garble(graph):
        holder = graph
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.1:
                break
            holder = holder[key]
        holder[key] = chance.choice([None, -1, 1e400, "x", [], {}, [[]], {"as_int": "x"}, True])

    refused = 0
    for turn in range(600):
        place = chance.randrange(len(whole) - 1500 * (turn % 2), len(whole) + 1) - 1
        if turn % 6 == 0:
            path.write_bytes(whole[: chance.randrange(len(whole))])
        elif turn % 2:
            path.write_bytes(whole[:place] + chance.randbytes(1) + whole[place + 1 :])
        else:
            with_graph(flow, path, garble)
        try:
            assert all(isinstance(node.name, str) for node in nodes_of(read(path)))
        except UsageError as error:
            assert "bad.pt2" in str(error)
            refused += 1
    assert refused > 200


def test_a_cycle_is_read_but_a_missing_tensor_is_not(tied, read, tmp_path):
    def feed(name):
        def change(graph):
            first = next(node for node in graph["nodes"] if "embedding" in node["target"])
            first["inputs"][1]["arg"] = {"as_tensor": {"name": name}}

        return read(with_graph(tied["exported"], tmp_path / "changed.pt2", change))

    model = feed("view")
    assert model.outputs[0].tensor in nodes_of(model, "embedding")[0].inputs
    with pytest.raises(UsageError, match="lacks 'nowhere'"):
        feed("nowhere")


def test_a_pickled_weight_is_never_loaded(tied, read, tmp_path):
    def marked(text):
        return text.replace(b'"use_pickle": false', b'"use_pickle": true')

    path = rewritten(tied["exported"], tmp_path / "a.pt2", "weights_config.json", marked)
    for index in range(len(zipfile.ZipFile(path).namelist())):
        if f"model/data/weights/weight_{index}" in zipfile.ZipFile(path).namelist():
            target, member = tmp_path / f"{index}.pt2", f"/weight_{index}"
            path = rewritten(path, target, member, lambda _: touching(tmp_path / "touched"))
    with pytest.raises(UsageError, match=r"would unpickle builtins\.open"):
        profile(read(path), given())
    assert not (tmp_path / "touched").exists()


def test_a_size_is_never_run(tied, read, tmp_path):
    def change(graph):
        code = f"open({str(tmp_path / 'touched')!r}, 'w')"
        graph["tensor_values"]["view"]["sizes"][0]["as_expr"]["expr_str"] = code

    model = read(with_graph(tied["exported"], tmp_path / "code.pt2", change))
    assert shapes(model.outputs) == [(None, 5)]
    with pytest.raises(UsageError, match="may be code"):
        profile(model, given())
    assert not (tmp_path / "touched").exists()


# TorchScript


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("steps", (4, 3)),
        ("grows", (24, 4)),
        ("grows_by_data", None),
        ("stays_by_data", (3, 4)),
        ("endless", None),
        ("sides_differ", (None, 4)),
        ("side_by_shape", (1, 4)),
        ("appends_by_data", None),
        ("counts_by_data", None),
        ("counts_in_a_loop", None),
        ("reshapes_by_data", None),
        ("selects", None),
        ("draws", None),
        ("appends_in_a_loop", None),
        ("asks_the_device", (2, 4)),
    ],
)
def test_a_shape_is_true_or_unknown(function, expected, save, read, models):
    model = read(save("scripted", getattr(models, function)), "x:3,4")
    assert shapes(model.outputs) == [expected]
    assert not any("fail" in remark for remark in model.remarks)


def test_a_list_of_weights_is_steady_though_other_lists_change(save, read, torch, models):
    module = models.Collects()
    model = read(save("scripted", module), "x:3,4")
    assert nodes_of(model, "gru")[0].multiply_adds == true_multiply_adds(module, torch.ones(3, 4))
    assert shapes(model.outputs) == [(1, 3, 2)]


def test_a_derived_axis_has_its_own_range(save, read, torch, models):
    size = torch.export.Dim("size", min=2)
    free = (({0: size}, {0: 2 * size + 1}),)
    module = models.Function(lambda short, long: (short + 1, long + 1))
    path = save("exported", module, torch.ones(3), torch.ones(7), dynamic_shapes=free)
    assert shapes(read(path).inputs) == [(2,), (5,)]


@pytest.mark.parametrize("is_training", [False, True])
def test_only_the_sides_that_are_taken_count(is_training, save, read, torch):
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    expected = true_multiply_adds(layer, torch.ones(3, 5, 16))
    model = read(save("scripted", layer.train(is_training)), "src:3,5,16")
    assert sum(node.multiply_adds or 0 for node in nodes_of(model)) == expected
    assert shapes(model.outputs) == [(3, 5, 16)]
    assert {node.scope[0] for node in nodes_of(model) if node.scope} <= dict(
        layer.named_children()
    ).keys()


def test_a_loops_body_has_the_shapes_of_all_passes(save, read, models):
    model = read(save("scripted", models.grows), "x:3,4")
    ((body,),) = (node.subgraphs for node in model.graph.nodes if node.role is Role.LOOP)
    assert body.outputs[1].shape == (None, 4)


def test_changes_are_followed_through_lists_and_branches(save, read, models):
    model = read(save("scripted", models.changes_through_containers), "x:3")
    ops = "cat", "append", "If", "sin", "stack"
    cat, append, branch, sin, stack = (nodes_of(model, op)[0] for op in ops)
    assert (append.effect, branch.effect) == (Effect.WRITES, Effect.WRITES)
    assert cat.name in append.after and {cat.name, append.name} <= set(branch.after)
    assert sin.after == (branch.name,) and {append.name, branch.name} <= set(stack.after)
    assert append.inputs[0] in branch.inputs


def test_an_attribute_that_is_assigned_to_is_state(save, read, models):
    model = read(save("scripted", models.Counter()), "x:3")
    (assignment,) = nodes_of(model, "SetAttr")
    assert [tensor.name for tensor in assignment.overwrites] == ["calls"]
    assert nodes_of(model, "GetAttr")[-1].after == (assignment.name,)
    assert shapes(model.outputs) == [None]


def test_shapes_come_from_the_trace_or_the_user(tied, read, save, torch, models):
    assert shapes(read(tied["traced"], batch_size=5).outputs) == [(10, 5)]
    unknown = read(tied["scripted"])
    assert shapes(unknown.outputs) == [None] and "`--input ids:SHAPE`" in unknown.remarks[0]
    assert "would fail, in `layers.0/1/batch_norm`" in read(tied["scripted"], "ids:2,3").remarks[0]
    fixed = read(save("traced", torch.nn.Unflatten(0, (2, 3)), torch.ones(6)))
    assert shapes(fixed.outputs) == [(2, 3)] and "traced shapes" in fixed.remarks[0]


def test_a_frozen_module_has_constant_weights(tied, read):
    model = read(tied["frozen"], "ids:3")
    assert nodes_of(model, "GetAttr") == [] and shapes(model.outputs) == [(6, 5)]
    assert nodes_of(model, "embedding")[0].inputs[0].is_parameter
    assert "frozen" in model.remarks[0]


def test_containers_and_defaults_as_inputs(save, read, models):
    path, said = save("scripted", models.Nested()), ("pair.0:2,3", "pair.1:3,5", "batch.bias:5")
    model = read(path, *said)
    assert [port.name for port in model.inputs] == ["pair.0", "pair.1", "batch.bias"]
    assert [(port.name, port.tensor.shape) for port in model.outputs] == [("output.tiled", (4, 5))]
    assert shapes(read(path, *said, sample={"times": np.array(3)}).outputs) == [(6, 5)]
    assert "aten::matmul" in {each.name for each in profile(model, given(*said))[0].operators}


def test_torch_unpickles_no_python_object(tied, tmp_path):
    payload = touching(tmp_path / "touched")
    pickle.loads(touching(tmp_path / "proof")).close()
    binary = b"\x80\x02cbuiltins\nopen\nX%b%bX\x01\0\0\0w\x86R."
    name = str(tmp_path / "touched").encode()
    for content in payload, binary % (len(name).to_bytes(4, "little"), name):
        path = rewritten(tied["traced"], tmp_path / "bad.pt", "/data.pkl", lambda _, c=content: c)
        with pytest.raises(UsageError, match=r"torch cannot read .*bad\.pt"):
            torchscript.read(path, given())
    path = rewritten(tied["traced"], tmp_path / "odd.pt", "traced_inputs.pkl", lambda _: payload)
    assert shapes(torchscript.read(path, given()).inputs) == [None]
    assert (tmp_path / "proof").exists() and not (tmp_path / "touched").exists()


@pytest.mark.parametrize("change", [lambda old: None, lambda old: old[:-8]])
def test_a_weight_that_is_not_whole_is_refused(change, tied, tmp_path):
    path = rewritten(tied["traced"], tmp_path / "bad.pt", "/data/0", change)
    with pytest.raises(UsageError, match=r"bad\.pt is damaged: its member data/0"):
        torchscript.read(path, given())


def test_loading_may_not_write_files(save, read, models, tmp_path):
    path = save("scripted", models.Restoring(str(tmp_path / "touched")))
    with pytest.raises(UsageError, match=r"could call torch\.save"):
        read(path)
    assert not (tmp_path / "touched").exists()
