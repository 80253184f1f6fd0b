"""What each rule of `graph` reports, and what it must not."""

import cProfile
from dataclasses import replace

import pytest
from ir_models import CLEVER, Builder, found

from tensortune.core.errors import UsageError
from tensortune.graph.analyses.costs import Costs
from tensortune.graph.analyses.structure import Structure
from tensortune.graph.analyze import explain_model
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Effect, Origin, Role
from tensortune.graph.rules import duplicate_nodes
from tensortune.graph.rules.rule import Subject


@pytest.fixture
def b():
    return Builder()


def twins(b, first=None, second=None):
    x, weight = b.input("x"), b.weight()
    one = b.add("act1", Role.ACTIVATION, b.product("one", x, weight, **first or {}))
    two = b.add("act2", Role.ACTIVATION, b.product("two", x, weight, **second or first or {}))
    return b.concat("out", one, two)


def test_duplicates_and_all_that_follows_from_them_are_one_finding(b):
    out = twins(b)
    assert found(b.explain(out), "TT601") == [("warning", ["one", "act1", "two", "act2"])]
    explanation = b.explain(out, runtime=CLEVER)
    assert found(explanation, "TT601") == [("note", ["one", "act1", "two", "act2"])]
    assert explanation.findings[0].message.endswith(
        "4.22 k operations. Clever already merges them."
    )


@pytest.mark.parametrize("effect", [each for each in Effect if each is not Effect.NONE])
def test_random_and_stateful_twins_are_no_duplicates(b, effect):
    x = b.input("x")
    pair = [b.add(name, Role.OTHER, x, effect=effect) for name in ("one", "two")]
    assert found(b.explain(b.concat("out", *pair)), "TT601") == []


def test_other_attributes_make_no_duplicate(b):
    assert found(b.explain(twins(b, {"attributes": 1}, {"attributes": 2})), "TT601") == []


@pytest.mark.parametrize(("content", "expected"), [("2.0", [["one", "two"]]), ("3.0", [])])
def test_constants_count_by_their_values(b, content, expected):
    x = b.input("x")
    one = b.add("one", Role.MULTIPLY, x, b.weight((1,), content="2.0"))
    two = b.add("two", Role.MULTIPLY, x, b.weight((1,), content=content))
    assert [nodes for _, nodes in found(b.explain(b.concat("out", one, two)), "TT601")] == expected


@pytest.mark.parametrize("victim", ["x", "two:0"])
def test_overwritten_tensor_makes_no_duplicate_even_through_a_view(b, victim):
    x = b.input("x")
    pair = [b.add(name, Role.ELEMENTWISE, x) for name in ("one", "two")]
    view = b.add("view", Role.ALIAS, x if victim == "x" else pair[1])
    b.add("write", Role.ADD, view, effect=Effect.WRITES, overwrites=(view,))
    assert found(b.explain(b.concat("out", *pair)), "TT601") == []


@pytest.mark.parametrize("writer", [None, Effect.WRITES, Effect.UNKNOWN])
def test_variable_is_steady_unless_something_may_write_it(b, writer):
    x, handle = b.input("x"), b.weight(origin=Origin.VARIABLE)
    reads = [b.add(f"read{n}", Role.ALIAS, handle, effect=Effect.READS) for n in (1, 2)]
    pair = [b.product(f"use{n}", x, read) for n, read in enumerate(reads)]
    square = b.product("square", reads[0], reads[0])
    if writer:
        b.add("assign", Role.OTHER, handle, x, effect=writer)
    explanation = b.explain(b.concat("out", *pair), square, runtime=CLEVER)
    assert found(explanation, "TT601") == [("warning", ["use0", "use1"])] * (not writer)
    assert found(explanation, "TT603") == [("warning", ["square"])] * (not writer)


def test_profile_charges_nothing_for_the_twin_that_the_runtime_kept(b):
    x = b.input("x")
    pair = [b.add(name, Role.ELEMENTWISE, x) for name in ("one", "two")]
    structure = Structure(b.model(b.concat("out", *pair), runtime=CLEVER))
    [finding] = duplicate_nodes.find(Subject(structure, Costs(structure, {b.nodes[1]: 1.0})))
    assert finding.message.endswith(
        "1 node (`Elementwise`): 0% of the measured time, 128 operations. Clever already merges it."
    )


def test_cycle_is_not_also_said_to_run_as_dead_nodes(b):
    x = b.input("x")
    b.add("two", Role.ELEMENTWISE, b.add("one", Role.ELEMENTWISE, x, after=("two",)))
    assert [finding.code for finding in b.explain(x).findings] == ["TT607"]


def test_dead_nodes_name_the_weights_that_only_they_use(b):
    x = b.input("x")
    b.add("softmax", Role.REDUCTION, b.product("head", x))
    explanation = b.explain(b.product("kept", x))
    assert found(explanation, "TT602") == [("warning", ["head", "softmax"])]
    assert "with 1.02 kB of weights" in explanation.findings[0].message


@pytest.mark.parametrize("effect", [Effect.ACTS, Effect.WRITES, Effect.UNKNOWN])
def test_effects_keep_nodes_alive(b, effect):
    x = b.input("x")
    b.add("effect", Role.OTHER, b.product("checked", x), effect=effect)
    assert found(b.explain(b.product("kept", x)), "TT602") == []


def test_targets_are_alive(b):
    b.product("target", b.input("x"))
    assert found(b.explain(targets=("target",)), "TT602") == []


def test_constant_subgraph(b):
    folded = b.add("scaled", Role.ELEMENTWISE, b.product("product", b.weight()))
    out = b.product("use", b.input("x"), folded)
    assert found(b.explain(out), "TT603") == [("warning", ["product", "scaled"])]
    assert found(b.explain(out, runtime=CLEVER), "TT603") == [("note", ["product", "scaled"])]


def test_random_and_expanding_nodes_are_not_constant_work(b):
    size = b.weight((2,), content="size")
    noise = b.add("noise", Role.OTHER, size, shape=(16, 16), effect=Effect.RANDOM)
    zeros = b.add("fill", Role.MOVE, size, shape=(16, 16))
    assert found(b.explain(b.product("use", noise, zeros)), "TT603") == []


def test_constant_work_on_vectors_is_a_note_even_in_a_tiny_model(b):
    scale = b.add("rsqrt", Role.ELEMENTWISE, b.weight((1, 16), Origin.VARIABLE))
    out = b.add("norm", Role.MULTIPLY, b.input("x", (1, 16)), scale)
    assert found(b.explain(out), "TT603") == [("note", ["rsqrt"])]


def test_work_on_dequantised_weights_is_not_to_be_stored(b):
    weight = b.add("dequantise", Role.MOVE, b.add("quantise", Role.MOVE, b.weight(), dtype="int8"))
    out = b.product("use", b.input("x"), b.add("transpose", Role.MOVE, weight))
    assert [nodes for _, nodes in found(b.explain(out), "TT603")] == [["quantise"]]


def test_transposition_that_the_product_absorbs_is_no_constant_work(b):
    weight = b.add("transpose", Role.MOVE, b.weight(origin=Origin.VARIABLE))
    out = b.product("use", b.input("x"), weight)
    assert found(b.explain(out), "TT603") == [("warning", ["transpose"])]
    assert found(b.explain(out, runtime=CLEVER), "TT603") == []


@pytest.mark.parametrize(("seconds", "expected"), [(5e-6, False), (5e-3, True)])
def test_profilers_overhead_makes_no_work_large(b, seconds, expected):
    x = b.input("x")
    costs = Costs(
        Structure(b.model(b.add("hash", Role.OTHER, x, shape=(1,)), b.product("dense", x))),
        dict.fromkeys(b.nodes, seconds),
    )
    assert costs.is_large(b.nodes[:1]) == expected


def test_unknown_arithmetic_keeps_small_waste_from_looking_large(b):
    folded = b.add("scaled", Role.ELEMENTWISE, b.weight())
    explanation = b.explain(b.add("use", Role.MATMUL, b.input("x", (1, None)), folded))
    assert found(explanation, "TT603") == [("note", ["scaled"])]
    assert "time that is known" in explanation.findings[0].message


def layer(b, name, x):
    padded = b.add(f"{name}pad", Role.PAD, x)
    y = b.add(f"{name}conv", Role.CONVOLUTION, padded, b.weight(), multiply_adds=9)
    y = b.add(f"{name}norm", Role.BATCH_NORM, b.add(f"{name}same", Role.ALIAS, y), b.weight())
    return y, b.add(f"{name}relu", Role.ACTIVATION, y)


def test_fusable_chains_are_grouped_and_end_where_a_result_has_another_use(b):
    _, first = layer(b, "a", b.input("x"))
    shared, second = layer(b, "b", first)
    explanation = b.explain(b.add("residual", Role.ADD, second, shared))
    chains = ["apad", "aconv", "anorm", "arelu", "bpad", "bconv", "bnorm"]
    assert found(explanation, "TT604") == [("note", chains)]
    assert explanation.findings[0].message.startswith("2 chains (`Pad > Convolution > Batch_Norm >")


@pytest.mark.parametrize(("role", "findings"), [(Role.SHAPE, 1), (Role.REDUCTION, 0)])
def test_branch_that_reads_only_a_size_does_not_end_a_chain(b, role, findings):
    y, inner = b.product("product", b.input("x")), Builder()
    side = inner.graph(inner.add("size", role, y), name="then")
    b.add("check", Role.BRANCH, y, subgraphs=(side,), effect=Effect.ACTS)
    assert len(found(b.explain(b.add("relu", Role.ACTIVATION, y)), "TT604")) == findings


def test_adding_two_activations_is_no_bias(b):
    x = b.input("x")
    assert found(b.explain(b.add("sum", Role.ADD, b.product("product", x), x)), "TT604") == []


@pytest.mark.parametrize(
    ("length", "dtype", "findings"), [(3, "float32", 1), (2, "float32", 0), (3, "int64", 0)]
)
def test_elementwise_chains(b, length, dtype, findings):
    x = b.input("x")
    for n in range(length):
        x = b.add(f"n{n}", Role.ELEMENTWISE, x, dtype=dtype)
    assert len(found(b.explain(x), "TT604")) == findings


def recommender(b, requests=2, items=2, first="batch"):
    inputs = [b.input(f"req_{n}", (8, 1), "int64", first) for n in range(requests)]
    inputs += [b.input(f"item_{n}", (8, 1), "int64") for n in range(items)]
    rows = [b.lookup(f"{x.name}/rows", b.add(f"{x.name}/hash", Role.OTHER, x)) for x in inputs]
    return b.product("dense", b.concat("features", *rows))


def test_sibling_lookups_are_one_finding(b):
    explanation = b.explain(recommender(b, 20, 26), runtime=CLEVER)
    [(level, nodes)] = found(explanation, "TT605")
    assert (level, len(nodes), len(explanation.findings)) == ("warning", 46, 1)
    assert explanation.findings[0].message.startswith(
        "46 embedding lookups could be one. They take 92 nodes"
    )


@pytest.mark.parametrize("is_decoder", [False, True])
def test_loop_around_one_lookup_counts_as_that(b, is_decoder):
    def bag(name):
        ids, inner = b.input(f"{name}_ids", (8, 1), "int64"), Builder(b.stored)
        rows = inner.lookup(f"{name}/rows", ids)
        body = inner.graph(inner.product(f"{name}/step", rows) if is_decoder else rows, name="body")
        return b.add(name, Role.LOOP, ids, subgraphs=(body,))

    explanation = b.explain(b.concat("out", bag("one"), bag("two")))
    assert found(explanation, "TT605") == [("note", ["one", "two"])] * (not is_decoder)


def test_few_lookups_are_a_note(b):
    assert found(b.explain(recommender(b, 1, 1)), "TT605") == [
        ("note", ["req_0/rows", "item_0/rows"])
    ]


def test_lookups_that_are_chained_fixed_or_not_of_a_table_are_no_siblings(b):
    ids = b.input("ids", (8, 1), "int64")
    second = b.lookup("second", b.add("best", Role.REDUCTION, b.lookup("first", ids)))
    positions = b.lookup("positions", b.weight((8, 1), content="range"))
    picked = b.add("picked", Role.LOOKUP, b.input("x"), ids)
    assert found(b.explain(b.concat("out", second, positions, picked)), "TT605") == []


def test_per_request_work_takes_in_its_part_of_the_first_product(b):
    out = recommender(b, 1, 3)
    assert found(b.explain(out), "TT606") == []
    explanation = b.explain(out, per_request=["req_*"])
    assert found(explanation, "TT606") == [("warning", ["req_0/hash", "req_0/rows", "dense"])]
    assert "2 nodes with 1 lookup, and 25% of `dense`" in explanation.findings[1].message


def test_parsed_features_can_be_per_request(b):
    examples = b.input("examples", (8,), "string")
    user, item = (b.add(n, Role.OTHER, examples, shape=(8, 1), op=n) for n in ("user", "item"))
    model = b.model(b.add("sum", Role.ADD, b.lookup("rows", user), b.lookup("others", item)))
    explanation = explain_model(replace(model, features={"req": (user,)}), InputOptions(), ["req"])
    assert "rows" in found(explanation, "TT606")[0][1]
    assert "others" not in found(explanation, "TT606")[0][1]


@pytest.mark.parametrize("first", [1, "requests"])
@pytest.mark.parametrize("is_early", [True, False])
@pytest.mark.parametrize("role", [Role.MOVE, Role.ALIAS])
def test_request_of_one_row_is_repeated_only_once_it_is_tiled(b, first, is_early, role):
    user, items = b.input("user", (1, 16), first=first), b.input("items")
    count = b.add("count", Role.SHAPE, items, shape=(2,))
    if is_early:
        rows = b.product("tower", b.add("tile", role, user, count, shape=(8, 16)))
    else:
        rows = b.add("tile", role, b.product("tower", user), count, shape=(8, 16))
    explanation = b.explain(b.add("score", Role.MULTIPLY, rows, items), per_request=["user"])
    assert found(explanation, "TT606") == [("warning", ["tower"])] * is_early


def test_noise_differs_between_items(b):
    noisy = b.add("dropout", Role.ELEMENTWISE, b.input("user"), effect=Effect.RANDOM)
    out = b.add("score", Role.MULTIPLY, b.product("tower", noisy), b.input("items"))
    assert found(b.explain(out, per_request=["user"]), "TT606") == []


def test_glob_that_matches_nothing_lists_the_inputs(b):
    with pytest.raises(UsageError, match=r"user_\* matches no input.*req_0, item_0"):
        b.explain(recommender(b, 1, 1), per_request=["user_*"])


def calls_to_explain(build, size):
    builder, profiler = Builder(), cProfile.Profile()
    profiler.runcall(builder.explain, *build(builder, size), per_request=["x"])
    return sum(entry.callcount for entry in profiler.getstats())


def aliases(b, size):
    x = b.input("x")
    for n in range(size):
        x = b.add(f"n{n}", Role.ALIAS, x)
    return [x]


def heads(b, size):
    features = b.concat("features", b.input("x"), *(b.input(f"x{n}") for n in range(size)))
    return [b.product(f"head{n}", features) for n in range(size)]


@pytest.mark.parametrize("build", [aliases, heads])
def test_work_grows_linearly(build):
    assert calls_to_explain(build, 500) < 12 * calls_to_explain(build, 50)
