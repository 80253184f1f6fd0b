"""What holds for all the formats."""

import json
import re
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import HOSTILE, LOOP, SAFE, TOO_LARGE, finding, hostile, rendered, report

from tensortune.core.options import FORMATS
from tensortune.core.results.check import Level, Surveyed
from tensortune.report.check.formats import render
from tensortune.report.json_stream import stream

OWN_COLOURS = re.compile(r"\x1b\[\d+m")


class Generated:
    """A collection that is made anew on each pass, as one read from disk is."""

    def __init__(self, count, make):
        self.count, self.make = count, make

    def __len__(self):
        return self.count

    def __iter__(self):
        return map(self.make, range(self.count))


def peak_memory(form, per_project):
    def make(number):
        path = f"p{number // per_project:03}/m{number}.py"
        level = list(Level)[number % 3]
        return finding(level=level, path=path, related=(replace(LOOP, path=path),), fix=SAFE)

    counts = {("TT302", level): per_project // 3 for level in Level}
    large = replace(
        report(projects=tuple(Surveyed(f"p{n:03}", 1, 0, counts, 1.0) for n in range(50))),
        findings=Generated(50 * per_project, make),
        skipped=Generated(50 * per_project, lambda number: replace(TOO_LARGE, path=f"{number}.py")),
    )
    tracemalloc.start()
    try:
        size = sum(map(len, render(form, large, Level.DISMISSED)))
        return tracemalloc.get_traced_memory()[1], size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", FORMATS)
def test_memory_does_not_grow_with_the_findings(form):
    peak_memory(form, 3)  # Imports and caches.
    (small, little), (large, much) = peak_memory(form, 3), peak_memory(form, 36)
    assert much > 4 * little
    assert large < small + 150_000


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("text", HOSTILE, ids=ascii)
def test_no_character_can_act_on_a_terminal(form, text):
    output = "".join(render(form, hostile(text), Level.DISMISSED))
    assert OWN_COLOURS.sub("", output).replace("\n", "").isprintable()
    assert output.endswith("\n")
    assert output.isascii() or form in ("text", "concise", "github")


@pytest.mark.parametrize("form", ["text", "concise", "github"])
@given(text=st.text(st.characters(), min_size=1))
def test_no_text_adds_a_line(form, text):
    lines = rendered(form, hostile(text), Level.DISMISSED).splitlines()
    assert len(lines) == len(rendered(form, hostile("x"), Level.DISMISSED).splitlines())


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(("lowest", "shown"), list(zip(Level, [1, 2, 3], strict=True)))
def test_lower_levels_are_left_out(form, lowest, shown):
    each = report(*(finding(level=level, message=f"is-{level}") for level in Level))
    output = rendered(form, each, lowest)
    assert [level for level in Level if f"is-{level}" in output] == list(Level)[:shown]


def test_only_the_chosen_format_is_imported():
    program = (
        "import sys; from tensortune.report.check.formats import render;"
        "from tensortune.core.results.check import Level, Report;"
        "list(render('json', Report((), (), 0), Level.NOTE)); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [name for name in FORMATS if f"tensortune.report.check.{name}" in modules] == ["json"]


documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(documents, st.lists(documents, max_size=3))
def test_streamed_json_is_what_the_library_writes(whole, items):
    text = "".join(stream({"whole": whole, "runs": [{"items": iter(items)}]}))
    assert text == json.dumps({"whole": whole, "runs": [{"items": items}]}, indent=2) + "\n"
