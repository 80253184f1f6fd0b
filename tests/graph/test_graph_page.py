"""A model's page, used in a real Chromium."""

import re
from dataclasses import replace
from itertools import combinations

import pytest
from drawing_samples import (
    HOSTILE,
    chain,
    explained,
    fan,
    finding,
    hostile,
    layers,
    scattered,
    small,
    step,
)
from playwright.sync_api import expect

from tensortune.core.results.graph import Profile, Timed
from tensortune.report.graph.html import render_html
from tensortune.report.graph.scene import full_name

pytestmark = pytest.mark.browser


@pytest.fixture
def visit(visit_html):
    def visit(explanation, **options):
        options.setdefault("viewport", {"width": 1300, "height": 1000})
        return visit_html("".join(render_html(explanation)), **options)

    return visit


def box(page, name):
    exact = re.compile(f"^{re.escape(name)}$")
    return page.locator(".box", has=page.locator("title", has_text=exact))


def names(page, selector):
    return set(page.locator(f".box{selector} > title").all_text_contents())


def selected(page):
    return page.locator("#details h2")


def test_summary_has_ends_totals_and_remarks(visit):
    page = visit(small())
    expect(page.get_by_role("table", name="Inputs")).to_contain_text("x[batch, 8]float32 [1, 8]")
    expect(page.get_by_role("table", name="Branches and loops")).to_contain_text("body: 2 nodes")
    expect(page.locator("#summary")).to_contain_text("The batch size was taken as 1.")
    expect(page.locator(".legend")).to_contain_text("estimated time")
    page.get_by_role("table", name="Operators").get_by_role("button", name="Conv").click()
    assert names(page, ".marked") == {"stem/conv"}
    page.get_by_role("table", name="Blocks").get_by_role("button", name="stem").click()
    assert names(page, ".marked") == {"stem/scale", "stem/conv"}


def test_measured_times_are_called_so(visit):
    timed = (Timed("Relu", 1, 0.002),)
    profile = Profile("ONNX Runtime", 0.003, 10, timed, ())
    page = visit(explained([step("a", seconds=0.002)], profile=profile))
    expect(page.get_by_role("table", name="Measured operators")).to_contain_text("Relu12.0 ms")
    expect(page.locator(".legend")).to_contain_text("measured time")
    box(page, "a").click()
    expect(page.locator("#details")).to_contain_text("2.0 ms, 100% measured")


def test_block_folds_and_unfolds_in_its_place(visit):
    page = visit(small())
    top = box(page, "stem").bounding_box()["y"]
    box(page, "stem").locator(".sign").click()
    expect(box(page, "stem/conv")).to_have_count(0)
    expect(box(page, "stem")).to_have_class(re.compile("heat-5 critical"))
    assert box(page, "stem").bounding_box()["y"] == pytest.approx(top, abs=2)
    box(page, "stem").dblclick()
    expect(box(page, "stem/conv")).to_be_visible()


def test_unfolded_boxes_hold_their_members_and_never_overlap(visit):
    page = visit(explained(scattered(150)))
    while page.locator(".box:not(.open) .sign").count():
        page.get_by_role("button", name="Unfold").click()
    frames = page.locator(".frame").evaluate_all(
        "(all) => all.map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert len(frames) > 130
    for a, b in combinations(frames, 2):  # A box is drawn before its members.
        sides = [("left", "right"), ("top", "bottom")]
        is_apart = any(a[high] <= b[low] or b[high] <= a[low] for low, high in sides)
        assert is_apart or all(a[low] < b[low] and b[high] < a[high] for low, high in sides)
    page.get_by_role("button", name="Fold", exact=True).click()
    assert page.locator(".frame").count() < len(frames)


def test_node_shows_its_cost_and_its_relatives(visit):
    page = visit(small())
    box(page, "stem/conv").click()
    expect(page.locator("dl")).to_contain_text("Givesfloat32 [1, 8]Time96% estimated")
    expect(page.locator(".relation.needs bdi")).to_have_text(["stem/scale", "stem/kernel"])
    expect(page.locator(".relation.users bdi:visible")).to_have_text(["repeat", "repeat/add"])
    expect(page.locator(".relation.users summary")).to_have_text("3 nodes indirectly")
    assert names(page, ".users") == {"repeat", "repeat/add", "repeat/tanh", "repeat/less", "last"}
    page.locator(".relation.users").get_by_role("button", name="repeat/add").click()
    assert names(page, ".needs") == {"stem/scale", "stem/conv", "aside"}
    expect(page.locator("#details")).to_contain_text("From the pass beforerepeat/tanh")
    box(page, "y").click()
    assert "unrelated" not in names(page, ".needs") > {"last", "repeat/less", "aside"}


def test_edges_show_their_kind(visit):
    page = visit(small())
    expect(page.locator(".wire.control")).to_have_count(1)
    expect(page.locator(".wire.back")).to_have_count(1)
    page.get_by_role("button", name="Critical path").click()
    assert names(page, ".marked") == {"stem/scale", "stem/conv", "repeat", "last"}


def test_search_finds_names_operators_and_constants(visit):
    page = visit(small())
    expect(box(page, "stem/kernel")).to_have_count(0)
    for words, found in ("SOFTMAX", {"last"}), ("add rep", {"repeat/add"}), (".*", set()):
        page.get_by_role("searchbox").fill(words)
        assert names(page, ".marked") == found
    page.get_by_role("searchbox").fill("kernel")
    page.keyboard.press("Enter")
    expect(selected(page)).to_have_text("stem/kernel")
    assert names(page, ".selected") == {"stem/conv"}


def test_finding_reveals_its_nodes_or_marks_their_blocks(visit):
    findings = finding(1234, 1236), finding(*range(0, 3000, 25))
    page = visit(explained(layers(3000), findings=findings))
    few, many = page.locator(".finding > button").all()
    few.click()
    assert names(page, ".marked") == {f"stage1/layer24/part123/n{n}" for n in (1234, 1236)}
    expect(page.locator(".marked").first).to_be_in_viewport()
    many.click()
    assert names(page, ".marked") == {f"layer{n}" for n in range(60)}
    expect(page.locator(".count")).to_have_text(["2"] * 60)
    page.locator(".finding").get_by_role("button", name="n25 ").click()
    expect(page.locator(".selected.marked")).to_be_in_viewport()
    many.click()
    expect(page.locator(".marked")).to_have_count(0)


def test_long_names_are_listed_by_what_tells_them_apart(visit):
    steps = [step(f"{'call/' * 12}column{n}/{'lookup/' * 9}gather") for n in range(7)]
    page = visit(explained(steps, findings=(finding(*range(7)),)))
    page.locator(".finding > button").click()
    page.get_by_role("button", name="2 more").click()
    expect(page.locator(".steps bdi")).to_have_text(
        [re.compile(f"^.column{n}/.{{30}}/gather$") for n in range(7)]
    )


def test_memory_curve_leads_to_nodes(visit):
    page = visit(explained(chain(2001)))
    page.get_by_role("button", name="peak 9 kB").click()
    expect(selected(page)).to_have_text("n1000")
    page.get_by_role("slider").click(position={"x": 1, "y": 20})
    expect(selected(page)).to_have_text("n0")
    page.keyboard.press("End")
    expect(selected(page)).to_have_text("n1998")
    expect(page.locator(".selected")).to_be_in_viewport()


def test_wheel_zooms_at_the_pointer_and_a_drag_pans_without_selecting(visit):
    page = visit(small())
    conv = box(page, "stem/conv")
    before = conv.bounding_box()
    x, y = before["x"] + 5, before["y"] + 5
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y + 30, steps=3)
    page.mouse.up()
    assert conv.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    expect(selected(page)).to_have_count(0)
    transform = page.get_attribute("#layer", "transform")
    page.mouse.wheel(0, -200)
    expect(page.locator("#layer")).not_to_have_attribute("transform", transform)
    after = conv.bounding_box()
    assert after["width"] > before["width"] * 1.3
    assert after["x"] == pytest.approx(before["x"] + 50, abs=5)
    page.get_by_role("button", name="Fit").click()
    assert conv.bounding_box() == pytest.approx(before, abs=1)


def test_keyboard_alone_is_enough(visit):
    page = visit(small())
    page.keyboard.press("/")
    page.keyboard.type("stem/\n\n\n")
    expect(selected(page)).to_have_text("stem/conv")
    for _ in range(7):
        page.keyboard.press("Tab")
    expect(page.locator("#canvas")).to_be_focused()
    for name in "stem/scale", "stem":
        page.keyboard.press("ArrowUp")
        expect(selected(page)).to_have_text(name)
    page.keyboard.press("Enter")
    expect(box(page, "stem/conv")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.locator(".marked, .selected")).to_have_count(0)
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert names(page, ".marked") == {"stem/conv", "repeat/tanh"}


@pytest.mark.parametrize("shape", [layers, fan])
def test_twenty_thousand_nodes_keep_the_page_small(visit, shape):
    page = visit(explained(shape(20_000), findings=(finding(*range(20_000)),)))

    def elements():
        return page.evaluate("document.querySelectorAll('*').length")

    assert elements() < 1000
    page.locator(".finding > button").click()
    assert 0 < page.locator(".marked").count() < elements() < 2500
    page.get_by_role("searchbox").fill("n12345")
    page.keyboard.press("Enter")
    expect(page.locator(".selected")).to_be_in_viewport()
    expect(page.locator(".relation.needs")).to_contain_text("Needs 1 node directly")
    assert elements() < 2500
    for _ in range(4):
        page.get_by_role("button", name="Unfold").click()
    assert 500 < page.locator(".box").count() <= 1000


def test_cycle_has_a_picture_but_no_schedule(visit):
    steps = [step("a", 2), *chain(3)[1:]]
    page = visit(explained(steps, schedule=None, memory=(), findings=(finding(0, 1, 2),)))
    expect(page.locator("#curve, #critical")).to_have_count(0)
    page.locator(".finding > button").click()
    box(page, "a").click()
    assert names(page, ".marked") - {"a"} == names(page, ".needs.users") == {"n1", "n2"}


def test_model_without_nodes_says_so(visit):
    expect(visit(explained([])).get_by_text("The model has no nodes.")).to_be_visible()


def test_without_scripts_the_findings_and_tables_remain(visit):
    page = visit(small(), java_script_enabled=False)
    expect(page.get_by_text("These do the same.")).to_be_visible()
    expect(page.get_by_role("table", name="Operators")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_be_hidden()


def test_names_stay_text(visit):
    def elements(text):
        page = visit(hostile(text))
        page.locator(".finding > button").click()
        page.locator(".steps button").click()
        assert selected(page).text_content() == full_name(text)
        assert page.title().startswith("tensortune")
        found = page.evaluate("[...document.querySelectorAll('*')].map((each) => each.tagName)")
        page.close()
        return found

    harmless = elements("x")
    for text in HOSTILE:
        assert elements(text) == harmless


def test_long_names_fit_a_phone_and_colours_follow_the_system(visit):
    explanation = replace(hostile("x" * 300), steps=small().steps)
    page = visit(explanation, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(box(page, "stem/conv").locator(".frame")).to_have_css("fill", "rgb(173, 47, 39)")
