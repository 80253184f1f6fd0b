"""Reports built by hand, so that a format is tested apart from the rules."""

import runpy
from dataclasses import replace
from types import SimpleNamespace

import click
from harness import ROOT

from tensortune.core.results.check import (
    Edit,
    Finding,
    Fix,
    Level,
    Limit,
    Related,
    Report,
    RulePage,
    Skipped,
    Surveyed,
)
from tensortune.report.check.formats import render

externals = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "externals.py")))

RULES = (
    RulePage("TT201", "map-before-batch", "A `map` is early.", "A `map` is early.\n\nSwap them."),
    RulePage("TT202", "serial-map", "A map is serial.", "A map is serial.\n\nUse all cores."),
    RulePage("TT302", "varying-python-argument", "It retraces.", "It retraces.\n\nPass tensors."),
)
NAMES = {rule.code: rule.name for rule in RULES}
SAFE = Fix(
    "safe",
    "Wrap `i` in a tensor",
    (Edit(None, 6, 10, 6, 10, "tf.constant("), Edit(None, 6, 11, 6, 11, ")")),
    "@@ -5,2 +5,2 @@\n for i in range(100):\n-    step(i)\n+    step(tf.constant(i))\n",
)
UNSAFE = replace(SAFE, safety="unsafe", message="Wrap `i`; check its dtype")
LOOP = Related("loop", "train.py", None, 5, 1, "repeated by this loop", "for i in range(100):")
DEFINITION = Related("definition", "steps.py", None, 3, 1, "`step` is compiled", "def step(n):")
TOO_LARGE = Skipped("huge.py", "too-large", False, "11 MB is over the limit")
PARTIAL = Skipped("old.py", "syntax", True, "line 3 does not parse")
LIMITS = (
    Limit("nb.ipynb", 3, 6, "TT302", "`step` has too many callers"),
    Limit("train.py", None, 9, "TT202", "the calls go too deep"),
)

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "\"'><img src=x onerror=\"document.title='run'\">",
    "</style></title></details><!--&lt;",
    "\x1b[2J\x1b]0;title\x07\x9b31m\x7f",
    "\u202egnp.exe\u2066 \u2028 \u2029 \x85.",
    "caf\udce9",
    "a\n::error::b\r::add-mask::c",
    "::stop-commands::x ##[error]y ###[[",
    "a,line=9::b %0A %25 100%",
    "{0} [link](1) \\[ `code` #?",
    "训练 \U0001f600",
]


def finding(code="TT302", level=Level.WARNING, **changes):
    base = Finding(
        code=code,
        name=NAMES[code],
        level=level,
        fingerprint="5d1c0b7e",
        path="train.py",
        cell=None,
        line=6,
        column=5,
        end_line=6,
        end_column=12,
        message="Each `i` forces a trace",
        advice="Pass a tensor.",
        related=(DEFINITION, LOOP),
        source=("    step(i)",),
    )
    return replace(base, **changes)


def in_notebook(**changes):
    fix = replace(SAFE, edits=tuple(replace(edit, cell=3) for edit in SAFE.edits))
    loop = replace(LOOP, path="nb.ipynb", cell=2)
    return finding(path="nb.ipynb", cell=3, related=(DEFINITION, loop), fix=fix, **changes)


def report(*findings, **changes):
    return replace(Report(findings, (), files=2, rules=RULES), **changes)


def mixed():
    return report(
        finding("TT202", Level.NOTE, path="data.py", message="One core", fix=UNSAFE),
        finding("TT201", Level.DISMISSED, path="data.py", line=9, end_line=9, advice=""),
        in_notebook(),
        finding(fix=UNSAFE),
        finding("TT201", path="zoo/input.py", related=(), source=("    rows.map(scale)",)),
        skipped=(TOO_LARGE, PARTIAL),
    )


def survey():
    counts = {("TT302", Level.WARNING): 1, ("TT202", Level.NOTE): 1, ("TT201", Level.DISMISSED): 1}
    return report(
        finding(path="all/gan-2/train.py"),
        finding(path="all/gan/a/train.py"),
        finding("TT202", Level.NOTE, path="all/gan/b.py"),
        finding("TT201", Level.DISMISSED, path="all/gan/c.py"),
        skipped=(replace(TOO_LARGE, path="all/gan/huge.py"),),
        files=1213,
        projects=(
            Surveyed("all/broken", 0, 0, {}, 0.5, "it ran out of memory"),
            Surveyed("all/clean", 3, 0, {}, 0.04),
            Surveyed("all/gan", 1200, 1, counts, 12.34567),
            Surveyed("all/gan-2", 10, 0, {("TT302", Level.WARNING): 1}, 2.0),
        ),
    )


def hostile(text):
    """A report with this text wherever a checked project can put its own."""
    path = f"{text}/{text}.py"
    link = replace(LOOP, path=path, message=text, source=text)
    fix = replace(SAFE, message=text, diff=f"@@ -1 +1 @@ {text}\n-{text}\n+{text}\n")
    texts = {"path": path, "message": text, "advice": text, "function": text}
    findings = [
        finding(level=level, related=(link,), source=(f"    {text}",), fix=fix, **texts)
        for level in Level
    ]
    counts = {("TT302", level): 1 for level in Level}
    return report(
        *findings,
        in_notebook(message=text),
        skipped=(Skipped(path, "syntax", True, text),),
        notices=(text,),
        limits=(Limit(path, None, 1, "TT302", text),),
        projects=(Surveyed(text, 1, 1, counts, 1.0), Surveyed(f"{text}2", 0, 0, {}, 0.0, text)),
    )


def rendered(form, report, lowest=Level.NOTE):
    text = "".join(render(form, report, lowest))
    return click.unstyle(text) if form in ("text", "concise") else text
