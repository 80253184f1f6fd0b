"""Schedules, lifetimes, dependencies and cycles, against answers found by brute force."""

import pytest
from hypothesis import given, settings
from ir_models import Builder, found, names, random_models

from tensortune.graph.analyze import explain_model
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Effect, Origin, Role, Tensor

many = settings(max_examples=200)


def edges_of(model):
    nodes = model.graph.nodes
    return {
        (first.name, second.name)
        for first in nodes
        for second in nodes
        if first.outputs[0] in second.inputs or first.name in second.after
    }


def closure(edges):
    while more := {(a, d) for a, b in edges for c, d in edges if b == c} - edges:
        edges = edges | more
    return edges


def paths(edges, start):
    yield [start]
    for first, second in edges:
        if first == start:
            yield from ([start, *rest] for rest in paths(edges, second))


@many
@given(random_models())
def test_schedule_is_topological_and_its_critical_path_is_the_longest(model):
    explanation, edges = explain_model(model, InputOptions()), edges_of(model)
    schedule, share = explanation.schedule, {step.name: step.share for step in explanation.steps}
    order, critical = names(explanation, schedule.order), names(explanation, schedule.critical_path)
    assert sorted(order) == sorted(share)
    assert all(order.index(first) < order.index(second) for first, second in edges)
    every = [path for name in share for path in paths(edges, name)]
    longest = max(sum(map(share.get, path)) for path in every)
    assert critical in every
    assert sum(map(share.get, critical)) == pytest.approx(longest)
    assert schedule.critical_share == pytest.approx(longest or 1)


@many
@given(random_models())
def test_memory_equals_that_of_a_run_which_frees_what_nothing_will_read(model):
    explanation = explain_model(model, InputOptions())
    named = {node.name: node for node in model.graph.nodes}
    order = [named[name] for name in names(explanation, explanation.schedule.order)]
    buffers, alive = {tensor: tensor for tensor in model.graph.inputs}, []
    for position, node in enumerate(order):
        is_view = node.role is Role.ALIAS or node.is_in_place
        buffers[node.outputs[0]] = buffers[node.inputs[0]] if is_view else node.outputs[0]
        wanted = [tensor for later in order[position:] for tensor in later.inputs]
        wanted += [*node.outputs, *model.graph.inputs, *model.graph.outputs]
        alive.append({buffers[tensor] for tensor in wanted if tensor in buffers})
    [memory], every = explanation.memory, set(buffers.values())
    assert list(memory.curve) == [sum(t.bytes or 0 for t in each) for each in alive]
    assert memory.with_reuse == max(memory.curve)
    assert memory.without_reuse == sum(tensor.bytes or 0 for tensor in every)
    assert memory.unknown_tensors == sum(tensor.bytes is None for tensor in every)
    assert {life.tensor: list(range(life.first, life.last + 1)) for life in memory.lifetimes} == {
        tensor.name: [n for n, each in enumerate(alive) if tensor in each] for tensor in every
    }


@many
@given(random_models(may_cycle=True))
def test_cycles_are_the_nodes_that_need_themselves(model):
    explanation = explain_model(model, InputOptions())
    on_cycle = {first for first, second in closure(edges_of(model)) if first == second}
    in_order = [node.name for node in model.graph.nodes if node.name in on_cycle]
    assert found(explanation, "TT607") == [("warning", in_order)] * bool(on_cycle)
    assert (explanation.schedule is None) == (not explanation.memory) == bool(on_cycle)


@many
@given(random_models())
def test_dependencies_and_dead_nodes(model):
    every, edges = {node.name for node in model.graph.nodes}, edges_of(model)
    explanation, far = explain_model(model, InputOptions(), nodes=sorted(every)), closure(edges)
    for name, each in zip(sorted(every), explanation.dependencies, strict=True):
        needed, needing = {a for a, b in far if b == name}, {b for a, b in far if a == name}
        direct = {a for a, b in edges if b == name}
        assert set(names(explanation, each.direct)) == direct
        assert set(names(explanation, each.indirect)) == needed - direct
        assert set(names(explanation, each.dependents)) == needing
        assert set(names(explanation, each.independent)) == every - needed - needing - {name}
    ends = {node.name for node in model.graph.nodes if node.outputs[0] in model.graph.outputs}
    live = ends | {a for a, b in far if b in ends}
    dead = [node for node in model.graph.nodes if node.name not in live]
    expected = [[node.name for node in dead]] * any(node.role is not Role.ALIAS for node in dead)
    assert [nodes for _, nodes in found(explanation, "TT602")] == expected


def branching():
    """A branch whose sides take 1 and 2 nodes, beside one more node."""
    outer = Builder()
    x = outer.add("before", Role.ELEMENTWISE, outer.input("x", (250,)))
    short, long = Builder(), Builder()
    one = short.graph(short.add("short", Role.ELEMENTWISE, x), name="then")
    half = long.add("long1", Role.ELEMENTWISE, x)
    two = long.graph(long.add("long2", Role.ELEMENTWISE, half), name="else")
    chosen = outer.add("if", Role.BRANCH, x, subgraphs=(one, two))
    return outer, chosen, outer.add("aside", Role.ACTIVATION, x)


def test_next_pass_of_a_branch_needs_this_one():
    builder, chosen, _ = branching()
    builder.add("next", Role.ALIAS, chosen)
    explanation = builder.explain(chosen, nodes=["short"], back_edges=(("next", "before"),))
    [relations] = explanation.dependencies
    assert {"long1", "long2"} <= set(names(explanation, relations.dependents))
    assert names(explanation, relations.independent) == []


def test_branch_counts_its_larger_side():
    builder, *outputs = branching()
    explanation = builder.explain(*outputs, nodes=["long2", "aside"])
    assert explanation.nodes == 6
    assert [(f.kind, f.parts) for f in explanation.control_flow] == [
        ("branch", (("then", 1), ("else", 2)))
    ]
    assert names(explanation, explanation.schedule.critical_path) == ["before", "if"]
    assert explanation.schedule.widest == 2
    assert explanation.memory[0].curve == (2000, 5000, 4000)
    assert explanation.memory[0].without_reuse == 7000
    inner, aside = explanation.dependencies
    assert names(explanation, (*inner.direct, *inner.indirect)) == ["long1", "before"]
    assert names(explanation, inner.independent) == ["short", "aside"]
    assert names(explanation, aside.independent) == ["if", "short", "long1", "long2"]


def test_back_edge_is_no_cycle_and_what_it_carries_is_not_constant():
    outer = Builder()
    start, body = outer.weight(), Builder()
    merged = body.add("merge", Role.ALIAS, start)
    body.add("next", Role.ALIAS, body.product("step", merged, start))
    loop = body.graph(merged, name="body", back_edges=(("next", "merge"),))
    explanation = outer.explain(outer.add("while", Role.LOOP, start, subgraphs=(loop,)))
    assert explanation.findings == ()
    assert names(explanation, explanation.steps[1].carried) == ["next"]
    assert "Estimates count one pass of each loop." in explanation.remarks


def test_totals_put_a_weight_down_to_the_node_that_applies_it():
    builder = Builder()
    handle = builder.weight((16, 16), Origin.VARIABLE)
    weight = builder.add("read", Role.ALIAS, handle, effect=Effect.READS)
    rows = builder.product("first", builder.input("x"), weight, scope=("net", "one"))
    rows = builder.product("again", rows, weight, scope=("net", "two"))
    explanation = builder.explain(builder.add("odd", Role.OTHER, rows, scope=("net", "two")))
    totals = {
        t.name: (t.nodes, t.parameters, t.arithmetic, t.unknown) for t in explanation.operators
    }
    assert totals == {"Matmul": (2, 256, 8192, 0), "Other": (1, 0, 0, 1), "Alias": (1, 0, 0, 0)}
    blocks = {total.name: total.parameters for total in explanation.blocks}
    assert blocks == {"net/one": 256, "net/two": 0, "(no block)": 0}
    assert explanation.parameters == 256


def test_long_chain_needs_no_recursion():
    builder = Builder()
    tensor = builder.input("x")
    for n in range(5000):
        tensor = builder.add(f"n{n}", Role.ELEMENTWISE, tensor)
    explanation = builder.explain(tensor, nodes=["n0"])
    assert (
        len(explanation.schedule.critical_path) == len(explanation.dependencies[0].dependents) + 1
    )


@pytest.mark.parametrize(
    ("dtype", "shape", "size"),
    [("int4", (3,), 2), ("bool", (), 1), ("string", (2,), None), ("float16", (2, None), None)],
)
def test_size_of_a_tensor(dtype, shape, size):
    assert Tensor("t", dtype, shape).bytes == size
