"""Comments that leave findings out."""

from pathlib import Path

import pytest
from harness import LOOP, ROWS, STEP, WARNING, check_files, invoke, notebook, write

CALL = STEP + "for i in range(100):  {}\n    step(  {}\n        i,  {}\n    )  {}\n{}\n"


def count(text, name="a.py"):
    report = check_files({name: text})
    assert len(report.findings) + report.suppressed == 1
    return len(report.findings)


@pytest.mark.parametrize("line", range(5))
def test_comment_counts_on_any_line_of_the_span_and_no_other(line):
    comments = ["# tensortune: ignore[TT302]" * (n == line) for n in range(5)]
    assert count(CALL.format(*comments)) == (line in (0, 4))


@pytest.mark.parametrize(
    "comment",
    [
        "# tensortune: ignore[TT101, TT302]",
        "#tensortune:ignore[tt3]",
        "# tensortune: ignore[varying-python-argument] Few epochs.",
        "# noqa: E501  # tensortune: ignore[TT302]",
        "# tensortune: ignore",
        "# tensortune: ignore A one-off script.",
        "# tensortune: ignore - one-off script",
    ],
)
def test_forms(comment):
    assert count(CALL.format("", comment, "", "", "")) == 0


@pytest.mark.parametrize(
    "rest", ["# tensortune: ignore[TT301]", "'# tensortune: ignore[TT302]',", "# noqa"]
)
def test_what_suppresses_nothing(rest):
    assert count(CALL.format("", "", rest, "", "")) == 1


def test_whole_file_or_notebook():
    assert count(WARNING + "# tensortune: ignore-file[TT302]") == 0
    assert count(WARNING + "# tensortune: ignore-file[TT201]") == 1
    assert count(notebook("# tensortune: ignore-file[TT302]", STEP, LOOP), "a.ipynb") == 0
    assert count(notebook("> # tensortune: ignore-file[TT302]", STEP, LOOP), "a.ipynb") == 1
    assert (
        count(notebook("!echo '''", STEP, LOOP[:-1] + "  # tensortune: ignore[TT302]"), "a.ipynb")
        == 0
    )


def test_file_comment_does_not_reach_another_file():
    files = {
        "a.py": "# tensortune: ignore-file[TT302]\n" + STEP,
        "b.py": "from a import step\n" + LOOP,
    }
    assert [finding.path for finding in check_files(files).findings] == ["b.py"]


@pytest.mark.parametrize(
    ("comment", "hint"),
    [
        ("ignore[TT3002]", "Did you mean TT302?"),
        ("ignore TT302", "ignore[CODE]"),
        ("ignore[TT302", "ignore[CODE]"),
        ("disable=TT302", "ignore[CODE]"),
        *(
            (comment, "ignore[CODE]")
            for comment in (
                "ignore serial-map,ignore serial-mop,ignore: [TT201],ignore{serial-map},ignore[],"
                "ignore(serial-map),ignore-file serial-map,disable,noqa,ignore-next-line,"
                "ignore_file"
            ).split(",")
        ),
    ],
)
def test_comment_without_effect_is_pointed_out(folder, comment, hint):
    write({"a.py": CALL.format("", f"# tensortune: {comment}", "", "", "")})
    for _ in ("first", "cached"):
        result = invoke("check")
        assert result.exit_code == 1
        assert result.stderr.startswith("a.py:6: ")
        assert hint in result.stderr


@pytest.mark.parametrize(
    ("comment", "is_named"),
    [
        ("# tensortune ignore[TT302]", True),
        ("# tensortune: ignores nothing here", False),
        ("# tensortune TT302 is right about this", False),
    ],
)
def test_prose_is_told_from_a_mistake(comment, is_named):
    report = check_files({"a.py": CALL.format("", comment, "", "", "")})
    assert (len(report.findings), bool(report.notices)) == (1, is_named)


KEEP = "  # tensortune: ignore[TT202] One thread."


@pytest.mark.parametrize("select", ["TT2", "TT201"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"d = rows.take(9).map(tf.square){KEEP}\nd = d.batch(4)", None),
        (f"d = (rows\n     .map(tf.square){KEEP}\n     .batch(4))  # In fours.", None),
        (
            f"rows = rows.map(tf.square){KEEP}\nrows = rows.batch(4)",
            f"rows = rows.batch(4)\nrows = rows.map(tf.square){KEEP}",
        ),
        (
            f"d = (rows\n     .map(tf.square){KEEP}\n     .batch(4))",
            f"d = (rows\n     .batch(4)\n     .map(tf.square)){KEEP}",
        ),
        (f"d = rows.map(tf.square).batch(4){KEEP}", f"d = rows.batch(4).map(tf.square){KEEP}"),
    ],
)
def test_fix_never_parts_a_call_from_its_comment(folder, select, before, after):
    write({"a.py": f"{ROWS}{before}\n"})
    invoke("check", "--fix", "--unsafe-fixes", "--select", select)
    assert Path("a.py").read_text() == f"{ROWS}{after or before}\n"
