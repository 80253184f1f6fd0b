import random

import pytest
from tf_graphs import (
    assert_well_formed,
    call,
    constant,
    function,
    library,
    node,
    nodes,
    placeholder,
    read,
)

from tensortune.core.errors import UsageError
from tensortune.graph.analyses.edges import Edges
from tensortune.graph.formats.tf import graphdef
from tensortune.graph.formats.tf.schemas import message
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Effect, Origin, Role

X = placeholder("x", -1, 4)
FRAME = 's: "loop"'


def has_cycle(model):
    return any(len(Edges(graph).order) < len(graph.nodes) for graph in model.graph.graphs())


def test_an_unsorted_graph_gets_shapes_products_and_outputs(folder):
    model = read(
        folder,
        node("dense/MatMul", "MatMul", "x", "w", transpose_b="b: true"),
        constant("w", [2, 4], list(range(8)), "FLOAT"),
        constant("epsilon", [], [1], "FLOAT"),
        constant("zeros", [9], [0], "FLOAT"),
        placeholder("unused"),
        X,
        batch_size=3,
    )
    product = nodes(model)["dense/MatMul"]
    assert (product.outputs[0].shape, product.multiply_adds) == ((3, 2), 24)
    assert product.scope == ("dense",)
    assert [(port.name, port.declared) for port in model.inputs] == [
        ("unused", ()),
        ("x", (None, 4)),
    ]
    assert [port.name for port in model.outputs] == ["dense/MatMul"]
    assert [tensor.name for tensor in model.stored if tensor.is_parameter] == ["w:0"]
    assert "declares no outputs" in model.remarks[0]


@pytest.mark.parametrize("is_traced", [True, False])
def test_identities_are_the_only_outputs_of_a_traced_function(folder, is_traced):
    note = {"_user_specified_name": 's: "x"'} if is_traced else {}
    parts = (
        node("x", "Placeholder", **note),
        node("Identity", "Identity", "x"),
        node("y", "Exp", "x"),
    )
    outputs = [port.name for port in read(folder, *parts).outputs]
    assert outputs == ["Identity"] + ["y"] * (not is_traced)


def test_attributes_and_contents_tell_nodes_apart_whatever_their_spelling(folder):
    found = nodes(
        read(
            folder,
            X,
            node("default", "LeakyRelu", "x"),
            node("spelled", "LeakyRelu", "x", alpha="f: 0.2", _class='list { s: "loc:@x" }'),
            node("other", "LeakyRelu", "x", alpha="f: 0.3"),
            constant("short", [3], [7]),
            constant("long", [3], [7, 7, 7]),
            constant("column", [3, 1], [7]),
        )
    )
    assert found["default"].attributes == found["spelled"].attributes != found["other"].attributes
    short, long, column = (found[name].outputs[0].content for name in ("short", "long", "column"))
    assert short == long != column


@pytest.mark.parametrize(
    ("op", "role", "effect"),
    [
        ("RandomUniform", Role.MOVE, Effect.RANDOM),
        ("StatelessRandomUniformV2", Role.MOVE, Effect.NONE),
        ("ReadVariableOp", Role.ALIAS, Effect.READS),
        ("ResourceGather", Role.LOOKUP, Effect.READS),
        ("AssignAdd", Role.OTHER, Effect.WRITES),
        ("ResourceApplyAdam", Role.OTHER, Effect.WRITES),
        ("Assert", Role.MOVE, Effect.ACTS),
        ("Cholesky", Role.OTHER, Effect.NONE),
        ("PyFuncStateless", Role.OTHER, Effect.UNKNOWN),
        ("QueueDequeueV2", Role.OTHER, Effect.UNKNOWN),
        ("MyOwn", Role.OTHER, Effect.UNKNOWN),
        ("FusedBatchNormV3", Role.REDUCTION, Effect.NONE),  # It trains by default.
    ],
)
def test_roles_and_effects(folder, op, role, effect):
    found = nodes(read(folder, X, node("n", op, "x")))["n"]
    assert (found.role, found.effect) == (role, effect)


def test_a_lookup_takes_rows(folder):
    table = node("t", "VariableV2", dtype="type: DT_HALF", shape="shape { dim { size: 9 } }")
    model = read(
        folder,
        *(X, table, node("read", "Identity", "t"), constant("0", [], [0]), constant("1", [], [1])),
        *(node("rows", "GatherV2", "x", "1", "0"), node("columns", "GatherV2", "x", "1", "1")),
        node("pooled", "SparseSegmentSum", "read", "0", "0"),
        node("summed", "SparseSegmentSum", "x", "0", "0"),
    )
    lookups = [name for name, each in nodes(model).items() if each.role is Role.LOOKUP]
    assert lookups == ["rows", "pooled"]
    variable = nodes(model)["t"].outputs[0]
    assert (variable.origin, variable.dtype, variable.shape) == (Origin.VARIABLE, "float16", (9,))
    assert "not frozen" in model.remarks[-1]


def test_calls_are_inlined_with_their_control_edges(folder):
    checked = node("layer/check", "Assert", "a"), node("layer/exp", "Exp", "a")
    model = read(
        folder,
        *(X, node("first", "NoOp"), call("StatefulPartitionedCall", "f", "x", "^first")),
        node("y", "Neg", "StatefulPartitionedCall", "^StatefulPartitionedCall"),
        library(function("f", "layer/exp:y:0", *checked, control="layer/check")),
    )
    assert_well_formed(model)
    found, check = nodes(model), "StatefulPartitionedCall/layer/check"
    inlined = found["StatefulPartitionedCall/layer/exp"]
    assert (inlined.inputs, inlined.scope) == (found["x"].outputs, ("layer",))
    assert found["y"].inputs == inlined.outputs
    assert [found[name].after for name in inlined.after] == [("first",)]
    assert [found[name].after for name in found["y"].after] == [(check,)]
    assert model.graph.targets == (check,)


def test_a_call_that_is_an_output_keeps_its_name(folder):
    model = read(folder, X, call("y", "f", "x"), library(function("f", "a")))
    assert [(port.tensor.name, port.tensor.shape) for port in model.outputs] == [("y:0", (1, 4))]


def doubling(count):
    calls = [(call("p", f"f{n + 1}", "a"), call("q", f"f{n + 1}", "a")) for n in range(count)]
    functions = [function(f"f{n}", "a", *each) for n, each in enumerate([*calls, ()])]
    return call("y", "f0", "x"), library(*functions)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([node("y", "Exp", "nowhere")], "no tensor 'nowhere', which y needs"),
        ([node("y", "Exp", "x:1")], "no tensor 'x:1'"),
        ([node("y", "Exp", "x", "^nowhere")], "no node 'nowhere'"),
        ([node("y", "Unpack", "x", num="i: 9999999999")], "9999999999 outputs"),
        ([node("u", "Own"), node("y", "Exp", "u:999999999")], "outputs"),
        ([node("y", "")], "no operator"),
        ([call("y", "f", "x")], "lacks the function 'f'"),
        ([call("y", "f"), library(function("f", "a"))], "must have 1 inputs"),
        ([call("y", "f", "x"), library(function("f", "a", call("z", "f", "a")))], "calls itself"),
        (doubling(40), "over 1,000,000 nodes"),
        (doubling(2000), "over 64 deep"),
        (["node { name: "], "truncated, damaged or not a GraphDef"),
    ],
)
def test_a_bad_graph_is_refused(folder, parts, cause):
    with pytest.raises(UsageError, match=rf"graph\.pbtxt .*{cause}"):
        read(folder, X, *parts)


def test_a_true_cycle_stays_and_names_become_unique(folder):
    parts = node("a", "AddV2", "x", "b"), node("b", "Exp", "a"), node("b", "Neg", "x")
    model = read(folder, X, *parts, node("", "Neg", "x"))
    assert list(nodes(model)) == ["x", "a", "b", "b_1", "Neg"]
    assert has_cycle(model)


def test_a_loop_carries_only_the_sizes_that_stay(folder):
    model = read(
        folder,
        *(X, constant("axis", [], [0]), node("loop/enter", "Enter", "x", frame_name=FRAME)),
        node("loop/axis", "Enter", "axis", frame_name=FRAME),
        node("loop/merge", "Merge", "loop/enter", "loop/next"),
        node("loop/more", "LoopCond", "loop/merge"),
        node("loop/switch", "Switch", "loop/merge", "loop/more"),
        node("loop/grown", "ConcatV2", "loop/switch:1", "loop/switch:1", "loop/axis"),
        node("loop/next", "NextIteration", "loop/grown"),
        node("loop/exit", "Exit", "loop/switch"),
    )
    loop = nodes(model)["loop"]
    assert (loop.role, loop.is_made_up) == (Role.LOOP, True)
    assert loop.subgraphs[0].back_edges == (("loop/next", "loop/merge"),)
    assert [(port.name, port.tensor.shape) for port in model.outputs] == [("loop/exit", (None, 4))]
    assert not has_cycle(model)


def branch(name, data, condition):
    return (
        node(f"{name}/switch", "Switch", data, condition),
        node(f"{name}/exp", "Exp", f"{name}/switch:1"),
        node(f"{name}/merge", "Merge", f"{name}/switch", f"{name}/exp"),
    )


@pytest.mark.parametrize(("second", "folded"), [("q", 2), ("p", 0)])
def test_branches_stay_flat_where_folding_would_make_a_cycle(folder, second, folded):
    conditions = placeholder("p"), placeholder("q")
    model = read(folder, X, *conditions, *branch("a", "x", "p"), *branch("b", "a/merge", second))
    assert sum(each.role is Role.BRANCH for each in nodes(model).values()) == folded
    assert not has_cycle(model)


def test_folding_any_tangle_keeps_each_node_and_adds_no_cycle(folder):
    arities = {"Switch": 2, "Merge": 2, "Enter": 1, "Exit": 1, "AddV2": 2, "Identity": 1}
    for seed in range(150):
        choose, parts, tensors = random.Random(seed).choice, [X], ["x"]
        for n in range(14):
            op = choose(list(arities))
            inputs = [choose(tensors[-5:]) for _ in range(arities[op])]
            inputs += choose([[], [], ["^" + choose(tensors).partition(":")[0]]])
            parts.append(node(f"n{n}", op, *inputs, frame_name=f's: "{choose("ab")}"'))
            tensors += [f"n{n}", f"n{n}:1"][: 1 + (op == "Switch")]
        model = read(folder, *parts)
        assert_well_formed(model)
        assert sum(not each.is_made_up for each in nodes(model).values()) == len(parts)
        assert not has_cycle(model), seed


def test_a_long_chain_needs_no_recursion(folder):
    graph = message("GraphDef")
    for n in range(20_000, 0, -1):
        graph.node.add(name=f"n{n}", op="Relu", input=[f"n{n - 1}"])
    graph.node.add(name="n0", op="Placeholder").attr["shape"].shape.dim.add(size=7)
    (folder / "graph.pb").write_bytes(graph.SerializeToString())
    assert graphdef.read(folder / "graph.pb", InputOptions()).outputs[0].tensor.shape == (7,)
