import pytest
from tf_graphs import constant, node, nodes, placeholder

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf import saved_model
from tensortune.graph.inputs import InputOptions

GRAPH = placeholder("x", 2), node("exp", "Exp", "x"), node("neg", "Neg", "exp")


def signature(name, fed, fetched):
    sides = [
        f'{side} {{ key: "{side}" value {{ name: "{tensor}:0" dtype: DT_FLOAT }} }}'
        for side, tensor in (("inputs", fed), ("outputs", fetched))
    ]
    return f'signature_def {{ key: "{name}" value {{ {" ".join(sides)} }} }}'


def read(folder, graph, signatures, wanted=None):
    serving = f'meta_info_def {{ tags: "serve" }} graph_def {{ {"".join(graph)} }}'
    training = 'meta_graphs { meta_info_def { tags: "train" } }'
    text = f"{training} meta_graphs {{ {serving} {' '.join(signatures)} }}"
    (folder / "saved_model.pbtxt").write_text(text)
    return saved_model.read(folder, InputOptions(signature=wanted))


@pytest.mark.parametrize(
    ("names", "wanted", "chosen"),
    [
        (["a", "serving_default"], None, "serving_default"),
        (["a", "serving_default"], "a", "a"),
        (["a", "__saved_model_init_op"], None, "a"),
    ],
)
def test_the_signature_is_chosen(folder, names, wanted, chosen):
    model = read(folder, GRAPH, [signature(name, "x", "neg") for name in names], wanted)
    assert (model.signature, model.path) == (chosen, folder)


@pytest.mark.parametrize(
    ("names", "wanted", "cause"),
    [
        (["a", "b"], None, "several signatures. Choose one with --signature: a, b"),
        (["a"], "zzz", "no signature zzz. Choose one with --signature: a"),
        ([], None, "no signature. Save it with"),
    ],
)
def test_a_signature_is_never_guessed(folder, names, wanted, cause):
    with pytest.raises(UsageError, match=cause):
        read(folder, GRAPH, [signature(name, "x", "neg") for name in names], wanted)


def test_only_what_has_no_use_stays_beside_the_signature(folder):
    training = placeholder("labels"), node("loss", "Sub", "exp", "labels"), node("m", "Abs", "loss")
    unused = constant("two", [], [2], "FLOAT"), node("unused", "Mul", "exp", "two")
    signatures = signature("a", "x", "exp"), signature("b", "x", "neg")
    model = read(folder, (*GRAPH, *training, *unused), signatures, "a")
    assert (list(nodes(model)), model.setup_nodes) == (["x", "exp", "two", "unused"], 4)


def test_a_signature_may_feed_any_tensor(folder):
    model = read(folder, GRAPH, [signature("a", "exp", "neg")])
    assert [port.tensor.name for port in model.inputs] == ["exp:0"]
    assert nodes(model)["neg"].inputs == (model.inputs[0].tensor,)
    assert model.setup_nodes == 2
