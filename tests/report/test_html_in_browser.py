"""The HTML report, used in a real Chromium."""

from dataclasses import replace

import pytest
import run_samples
from harness import EXAMPLE, invoke, json_report
from playwright.sync_api import expect
from samples import HOSTILE, finding, hostile, mixed, rendered, report, survey

from tensortune.core.results.check import Level
from tensortune.report.printable import printable

pytestmark = pytest.mark.browser
WARNINGS = ["nb.ipynb:cell 3:6:5", "train.py:6:5", "zoo/input.py:6:5"]
NOTE, DISMISSED = "data.py:6:5", "data.py:9:5"


@pytest.fixture
def visit(visit_html):
    """Open a report, or its HTML."""

    def visit(report, lowest=Level.DISMISSED, **options):
        html = report if isinstance(report, str) else rendered("html", report, lowest)
        return visit_html(html, **options)

    visit.problems = visit_html.problems
    return visit


def places(page):
    return page.locator(".finding:visible .where .place")


def card(page, place):
    return page.locator(".finding", has=page.locator(".where").get_by_text(place, exact=True))


def test_warnings_come_first_and_open(visit):
    page = visit(mixed())
    expect(places(page)).to_have_text([*WARNINGS, NOTE, DISMISSED])
    expect(page.locator(".source:visible")).to_have_count(len(WARNINGS))
    expect(page.get_by_role("table", name="Skipped files").locator("tbody tr")).to_have_text(
        ["huge.pyskipped11 MB is over the limit", "old.pypartly checkedline 3 does not parse"]
    )


def test_finding_shows_its_span_evidence_and_diff(visit):
    shown = card(visit(mixed()), "train.py:6:5")
    expect(shown.locator("mark")).to_have_text("step(i)")
    expect(shown.locator(".evidence li")).to_have_text(
        [
            "step is compiled steps.py:3:1 def step(n):",
            "repeated by this loop train.py:5:1 for i in range(100):",
        ]
    )
    expect(shown.locator("del")).to_have_text("-    step(i)")
    expect(shown.locator("ins")).to_have_text("+    step(tf.constant(i))")
    expect(shown).to_contain_text("Unsafe fix Wrap i; check its dtype")


@pytest.mark.parametrize(
    ("span", "source", "marked"),
    [
        ((6, 7, 6, 11), ["\t'\U0001f600', f(x)  # é"], ["f(x)"]),
        ((6, 5, 8, 2), ["y = f(", "    x,", ").z"], ["f(", "x,", ")"]),
        ((6, 1, 40, 2), ["f(", "", "  x,"], ["f(", "", "x,"]),
        ((6, 90_001, 6, 90_005), ["a" * 90_000 + "f(x)" + "b" * 90_000], ["f(x)"]),
    ],
)
def test_span_is_marked_in_a_short_excerpt(visit, span, source, marked):
    place = dict(zip(["line", "column", "end_line", "end_column"], span, strict=True))
    page = visit(report(finding(source=tuple(source), **place)))
    assert page.locator("mark").all_text_contents() == marked
    assert len(page.inner_text(".source")) < 1000


def test_filters_combine_and_clear(visit):
    page = visit(mixed())
    page.get_by_label("Dismissed").uncheck()
    expect(places(page)).to_have_text([*WARNINGS, NOTE])
    page.get_by_label("Fix", exact=True).select_option(label="Any fix")
    expect(places(page)).to_have_text([*WARNINGS[:2], NOTE])
    page.get_by_label("Fix", exact=True).select_option(label="Unsafe fix")
    expect(places(page)).to_have_text([WARNINGS[1], NOTE])
    page.get_by_label("Rule", exact=True).select_option("TT202")
    expect(places(page)).to_have_text([NOTE])
    expect(page.get_by_role("status")).to_have_text("1 of 5 match")
    page.get_by_label("Note").uncheck()
    expect(page.get_by_text("No finding matches")).to_be_visible()
    page.get_by_role("button", name="Clear filters").click()
    expect(places(page)).to_have_count(5)
    expect(page.get_by_text("No finding matches")).to_be_hidden()


@pytest.mark.parametrize(
    ("words", "found"),
    [("ZOO/", WARNINGS[2:]), ("map(scale", WARNINGS[2:]), ("core data.py", [NOTE]), (".*", [])],
)
def test_search_takes_paths_code_and_messages(visit, words, found):
    page = visit(mixed())
    page.get_by_role("searchbox").fill(words)
    expect(places(page)).to_have_text(found)


def test_keyboard_alone_is_enough(visit):
    page = visit(mixed(), Level.NOTE)
    page.keyboard.press("/")
    page.keyboard.type("/")
    expect(places(page)).to_have_text(WARNINGS[2:])
    for key in ["Backspace", "Enter", "Tab", "Space"]:
        page.keyboard.press(key)
    expect(places(page)).to_have_text([NOTE])
    for _ in range(20):
        if not page.locator("summary:focus").count():
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(card(page, NOTE).locator(".source")).to_be_visible()


def test_all_findings_expand_and_collapse(visit):
    page = visit(mixed())
    page.get_by_role("button", name="Expand all").click()
    expect(page.locator(".source:visible")).to_have_count(5)
    page.get_by_role("button", name="Collapse all").click()
    expect(page.locator(".source:visible")).to_have_count(0)


@pytest.mark.parametrize("scripts", [True, False])
def test_finding_links_to_its_rule(visit, scripts):
    page = visit(mixed(), java_script_enabled=scripts)
    expect(page.get_by_text("Pass tensors.")).to_be_hidden()
    card(page, "train.py:6:5").get_by_role("link").click()
    expect(page.get_by_text("Pass tensors.")).to_be_visible()


def test_without_scripts_everything_is_there_but_the_controls(visit):
    page = visit(mixed(), java_script_enabled=False)
    expect(places(page)).to_have_count(5)
    expect(page.locator(":is(input, select, button):visible")).to_have_count(0)
    card(page, NOTE).locator("summary").click()
    expect(card(page, NOTE).locator(".diff")).to_be_visible()


def test_survey_filters_by_project(visit):
    page = visit(survey(), Level.WARNING)
    page.get_by_role("link", name="all/gan", exact=True).click()
    expect(places(page)).to_have_text(["all/gan/a/train.py:6:5"])
    page.get_by_label("Project", exact=True).select_option(label="all/gan-2")
    expect(places(page)).to_have_text(["all/gan-2/train.py:6:5"])


def test_survey_tables_sort_by_number_with_failures_last(visit):
    page = visit(survey())
    totals = page.get_by_role("table", name="Totals by rule").get_by_role("row", name="TT302")
    expect(totals.locator("td")).to_have_text(["2", "0", "2"])
    table = page.get_by_role("table", name="Projects")
    expect(table).to_contain_text("failed: it ran out of memory")
    for order in (["gan", "gan-2", "clean", "broken"], ["clean", "gan-2", "gan", "broken"]):
        table.get_by_role("button", name="Files").click()
        expect(table.locator("tbody th")).to_have_text([f"all/{name}" for name in order])


def test_empty_report_says_so(visit):
    page = visit(report(finding(level=Level.DISMISSED), notices=("Not written",)), Level.NOTE)
    expect(page.get_by_text("No warnings or notes in 2 files.")).to_be_visible()
    expect(page.get_by_text("Not written")).to_be_visible()
    expect(page.get_by_role("search")).to_have_count(0)


def test_ten_thousand_findings_are_shown_in_pages_and_all_searched(visit):
    page = visit(report(*(finding(path=f"m{n}.py") for n in range(10_000))))
    shown = page.locator(".visible .where .place")
    expect(shown).to_have_count(200)
    page.click("#more")
    expect(shown).to_have_count(400)
    expect(page.locator("summary:focus")).to_contain_text("m200.py")
    page.fill("[type=search]", "m9999.py")
    expect(shown).to_have_text(["m9999.py:6:5"])
    expect(page.locator("#more")).to_be_hidden()


def test_source_and_file_names_stay_text(visit):
    elements = "[...document.querySelectorAll('*')].map((each) => each.tagName)"
    ignored = {"CODE", "SPAN"}  # Backticks make the one, and a diff's lines the other.
    harmless = [name for name in visit(hostile("x")).evaluate(elements) if name not in ignored]
    for text in HOSTILE:
        page = visit(hostile(text))
        assert [name for name in page.evaluate(elements) if name not in ignored] == harmless
        assert page.title().startswith("tensortune")
        assert page.text_content(".where .place") == printable(f"{text}/{text}.py:6:5")
        assert page.text_content(".source") == printable(text)
        page.close()


def test_policy_stops_any_other_script(visit):
    page = visit(mixed())
    with page.expect_console_message():
        page.evaluate("""() => {
            const script = document.createElement("script");
            script.textContent = "document.title = 'run'";
            document.body.append(script);
        }""")
    assert page.title() != "run"
    assert "Content Security Policy" in visit.problems.pop()


def test_colours_follow_the_system(visit):
    def brightness(page, part):
        colour = page.evaluate(f"getComputedStyle(document.body).{part}")
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(",")))

    light, dark = (visit(mixed(), color_scheme=scheme) for scheme in ("light", "dark"))
    assert brightness(light, "backgroundColor") > 600 > 200 > brightness(light, "color")
    assert brightness(dark, "color") > 600 > 200 > brightness(dark, "backgroundColor")


def test_long_names_fit_a_phone(visit):
    long = finding(path="x" * 300, message="`" + "y" * 300 + "`", source=("    " + "z" * 300,))
    page = visit(replace(survey(), findings=(long,)), viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_page_of_the_command_has_the_findings_diffs_and_rules(visit):
    page = visit(invoke("check", EXAMPLE, "--format", "html").stdout)
    findings = json_report(EXAMPLE)["findings"]
    expect(places(page)).to_have_text([f"{f['path']}:{f['line']}:{f['column']}" for f in findings])
    page.get_by_label("Rule", exact=True).select_option("TT202")
    expect(page.locator("mark:visible")).to_have_text("map(augment)")
    expect(page.locator("ins:visible")).to_contain_text("num_parallel_calls")
    page.get_by_role("link", name="TT202").click()
    expect(page.get_by_role("heading", name="Why it is slow")).to_be_visible()


def test_run_page_draws_steps_and_leads_from_a_lane_to_its_event(visit):
    page = visit(run_samples.rendered("html", run_samples.SLOW))
    heights = [dot.bounding_box()["y"] for dot in page.locator(".timeline .step").all()]
    assert len(heights) == 20
    assert heights == sorted(heights, reverse=True)  # Its steps slow down.
    page.locator(".lane.input-wait text").click()
    expect(page.locator(".event:target .place")).to_have_text("data.py:3")
    expect(page.locator("#not-measured")).to_contain_text("recompile: It broke")


def test_run_page_keeps_users_text_as_text(visit):
    page = visit(run_samples.rendered("html", run_samples.ODD))
    assert page.locator(".event pre").text_content() == printable(run_samples.HOSTILE)
    expect(page.locator("script, img, iframe")).to_have_count(0)
