"""Folding, layout, DOT and SVG. Graphviz and an XML parser read the results back."""

from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pygraphviz
import pytest
from drawing_samples import HOSTILE, SHAPES, chain, explained, hostile, scattered, small, step

from tensortune.core.results.graph import Endpoint
from tensortune.report.graph import svg
from tensortune.report.graph.box_style import CRITICAL_COLOUR, HEAT_COLOURS, clipped
from tensortune.report.graph.box_tree import fold
from tensortune.report.graph.boxes import ENTRY, EXIT, Flow, Kind, edges_into
from tensortune.report.graph.dot import LONGEST_NAME, render_dot
from tensortune.report.graph.groups import MAX_MEMBERS
from tensortune.report.graph.layout import SPANS_PER_MEMBER, lay_out

SVG = "{http://www.w3.org/2000/svg}"


def dot(explanation):
    return pygraphviz.AGraph(string="".join(render_dot(explanation)))


def picture(explanation):
    return ElementTree.fromstring("".join(svg.render_svg(explanation)).encode("ascii"))


def frames(root):
    groups = (g for g in root.iter(f"{SVG}g") if g.find(f"{SVG}title") is not None)
    return {g.findtext(f"{SVG}title"): g.find(f"{SVG}rect").attrib for g in groups}


def texts(root):
    return [each.text for each in root.iter(f"{SVG}text")]


def outline(box):
    return {box.label: [outline(member) for member in box.members]} if box.members else box.label


def test_blocks_and_loops_nest_and_constants_go_with_their_readers():
    model = fold(small())
    loop = {"While": [{"body": ["Add", "Tanh"]}, {"condition": ["Less"]}]}
    members = outline(model.root)[""]
    assert {"stem": ["Mul", "Conv"]} in members
    assert loop in members
    assert model.step_boxes[1] is model.step_boxes[2]


def test_block_that_holds_one_thing_gives_it_its_name():
    steps = [step("a/b/first"), step("a/b/second", 0), step("c/d/only", 1)]
    _, block, only, _ = fold(explained(steps)).root.members
    assert (block.label, only.label, only.layer) == ("a/b", "Relu", "c/d")


def test_read_of_a_weight_is_no_box_but_other_identities_are():
    weight = step("w", op="VarHandleOp", is_source=True)
    steps = [step("x", op="Identity"), weight, step("read", 1, op="ReadVariableOp")]
    steps += [step("sum", 0, 2), step("copy", 3, op="Identity"), step("last", 4)]
    assert [box.step for box in fold(explained(steps)).step_boxes] == [0, 3, 3, 3, 4, 5]


def test_placeholder_is_its_input():
    steps = [step("x", op="Placeholder", share=0, arithmetic=0), step("y", 0)]
    members = fold(explained(steps)).root.members
    assert [(box.kind, box.step) for box in members] == [
        ("input", 0),
        ("node", 1),
        ("output", None),
    ]


def test_many_inputs_and_sibling_blocks_become_grids():
    steps = [step(f"column{i // 2}/n{i}", *[i - 1][: i % 2]) for i in range(40)]
    model = explained([*steps, step("join", *range(1, 40, 2))])
    inputs = tuple(Endpoint(model.inputs[0].value, None, (i,)) for i in range(0, 40, 2))
    root = fold(replace(model, inputs=inputs)).root
    assert [box.label for box in root.members] == ["20 inputs", "20 blocks", "Relu", "y"]
    assert set(root.wires) == {(0, 1), (1, 2), (2, 3)}


def test_block_among_many_nodes_stays_in_sight():
    steps = chain(500)
    steps[200:210] = [replace(each, block=("named",)) for each in steps[200:210]]
    members = fold(explained(steps)).root.members
    assert [box.label for box in members if box.kind is not Kind.GROUP] == ["x", "named", "y"]


@pytest.mark.parametrize("shape", SHAPES)
def test_no_layout_is_large_however_large_the_model(shape):
    root = fold(explained(shape(20_000))).root
    boxes = list(root.walk())
    assert sorted(box.step for box in boxes if box.step is not None) == list(range(20_000))
    assert max(len(box.members) for box in boxes) <= MAX_MEMBERS
    assert len(boxes) < 23_000
    assert (root.nodes, root.share) == (20_000, pytest.approx(1))
    busiest = max(boxes, key=lambda box: len(box.wires))
    routes = lay_out(busiest, [(80, 40)] * len(busiest.members)).routes
    assert len(routes) <= SPANS_PER_MEMBER * (MAX_MEMBERS + 2)


@pytest.mark.parametrize("seed", range(12))
def test_every_edge_can_be_followed_along_wires(seed):
    explanation = explained(scattered(25 * (seed + 1), seed))
    model = fold(explanation)
    trails = {model.root: []}
    for box in model.root.walk():
        trails |= {member: [*trails[box], (box, at)] for at, member in enumerate(box.members)}
    for index, each in enumerate(explanation.steps):
        for other, flow in edges_into(each):
            if model.step_boxes[other].step != other:
                continue
            tails, heads = (
                dict(trails[model.step_boxes[other]]),
                dict(trails[model.step_boxes[index]]),
            )
            for box in tails.keys() | heads.keys():
                wire = tails.get(box, ENTRY), heads.get(box, EXIT)
                assert wire[0] == wire[1] or box.wires[wire] & flow
                assert wire[0] == wire[1] or not box.is_grid or min(wire) < 0


@pytest.mark.parametrize("seed", range(4))
def test_members_never_overlap(seed):
    for box in fold(explained(scattered(200, seed))).root.walk():
        if box.members:
            centres = lay_out(box, [(80, 40)] * len(box.members)).centres
            for a, b in combinations([centres[at] for at in range(len(box.members))], 2):
                assert abs(a[0] - b[0]) >= 80 or abs(a[1] - b[1]) >= 40


def test_back_edge_runs_upward():
    body = next(box for box in fold(small()).root.walk() if box.label == "body")
    assert (body.kind, body.wires[0, 1]) == (Kind.PART, Flow.DATA)
    layout = lay_out(body, [(80, 40)] * 2)
    assert layout.centres[0][1] < layout.centres[1][1]
    assert layout.routes[1, 0][0][1] > layout.routes[1, 0][-1][1]
    assert layout.routes[0, 1][0][1] < layout.routes[0, 1][-1][1]
    assert layout.routes[1, 0] != layout.routes[0, 1][::-1]


def test_deepest_nesting_is_drawn():
    block = tuple(f"b{i}" for i in range(2000))
    steps = [step("top", block=block)]
    for depth in range(64):
        names = tuple(f"{depth}.{name}" for name in block[:20])
        parent = len(steps) - 1
        steps += [step("n", block=names[:n], parent=parent, part="body") for n in range(21)]
    explanation = explained(steps)
    assert sum(" [label=" in line for line in render_dot(explanation)) > len(steps)
    assert "top" in frames(picture(explanation))


def test_dot_has_every_node_and_edge_and_nests_clusters():
    graph = dot(small())
    assert sorted(graph.nodes()) == ["input0", *(f"n{i}" for i in range(10)), "output0"]
    styles = {edge: edge.attr["style"] for edge in graph.edges()}
    assert len(styles) == 11
    assert {e: s for e, s in styles.items() if s} == {
        ("n3", "n4"): "dashed",
        ("n6", "n5"): "dotted",
    }
    assert graph.get_edge("n2", "n4").attr["color"] == CRITICAL_COLOUR
    stem, loop = graph.subgraphs()
    assert (stem.graph_attr["label"], stem.nodes()) == ("stem", ["n0", "n1", "n2"])
    parts = {part.graph_attr["label"]: part.nodes() for part in loop.subgraphs()}
    assert parts == {"body": ["n5", "n6"], "condition": ["n7"]}
    assert "n4" in loop


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_names_stay_text(text, capfd):
    graph, harmless = dot(hostile(text)), dot(hostile("x"))
    assert (graph.nodes(), graph.edges()) == (harmless.nodes(), harmless.edges())
    drawn = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert clipped(text, LONGEST_NAME).replace("\U0001f600", r"\U0001f600") in texts(drawn)
    ours = picture(hostile(text))
    assert [each.tag for each in ours.iter()] == [e.tag for e in picture(hostile("x")).iter()]
    assert clipped(text) in texts(ours)
    assert int(ours.get("width")) < 2000
    assert "rror" not in capfd.readouterr().err


def test_svg_shows_cost_and_the_critical_path():
    root = picture(small())
    shown = frames(root)
    assert "stem/kernel" not in shown
    assert shown["stem/conv"]["fill"] == HEAT_COLOURS[-1]
    assert shown["aside"]["fill"] == HEAT_COLOURS[1]
    critical = {name for name, frame in shown.items() if frame["stroke"] == CRITICAL_COLOUR}
    assert critical == {"stem/scale", "stem/conv", "last"}
    assert "Share of the estimated time" in texts(root)


def test_svg_says_when_time_was_measured():
    root = picture(explained([step("a", seconds=0.001)]))
    assert "Share of the measured time" in texts(root)


@pytest.mark.parametrize("shape", SHAPES)
def test_svg_folds_a_large_model(shape):
    root = picture(explained(shape(3000)))
    assert 3 < len(list(root.iter(f"{SVG}title"))) <= svg.MAX_BOXES + MAX_MEMBERS
    assert "+" in texts(root)


def test_cycle_and_empty_model_are_drawn():
    steps = [step("a", 2), *chain(3)[1:], step("itself", 3)]
    cycle = explained(steps, schedule=None, memory=())
    assert {"a", "n1", "n2", "itself"} < frames(picture(cycle)).keys()
    assert dot(cycle).has_edge("n2", "n0")
    empty = explained([], inputs=(), outputs=())
    assert (frames(picture(empty)), dot(empty).nodes()) == ({}, [])
