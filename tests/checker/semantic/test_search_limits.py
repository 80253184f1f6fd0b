"""A search that is cut short gives no warning and no fix, and its place is listed."""

import ast
import re

import pytest
from harness import ROOT, SLOW_MAP, STEP, WARNING
from miniatures import MINIATURES, check, each_group

from tensortune.checker.rules.tensorflow.map_before_batch import rule
from tensortune.checker.semantic.query import limits
from tensortune.checker.semantic.query.limits import CutShortError, SearchLimit

LIMITS = {name: each for name, each in vars(limits).items() if isinstance(each, SearchLimit)}


def lower(patch, most, names=LIMITS):
    for name in names:
        patch.setattr(LIMITS[name], "_most", most)


def promises(report):
    """Return the places of the warnings, and the edits of the safe fixes."""
    found = set()
    for finding in report.findings:
        place = finding.code, finding.path, finding.line, finding.column
        if finding.level == "warning":
            found.add(place)
        if finding.fix and finding.fix.safety == "safe":
            found.add((*place, finding.fix.edits))
    return found


@each_group
def test_low_limits_add_no_warning_or_safe_fix_and_lose_none_without_a_word(projects):
    for name, files in projects.items():
        full = check(files)
        assert not full.limits, name
        for most in (1, 2, 4):
            with pytest.MonkeyPatch.context() as patch:
                lower(patch, most)
                report = check(files)
            assert not report.skipped, name
            assert promises(report) <= promises(full), (name, most)
            assert report.limits or report.findings == full.findings, (name, most)


@pytest.mark.parametrize("name", LIMITS)
def test_each_limit_is_reported_with_its_reason(name, monkeypatch):
    lower(monkeypatch, 0, [name])
    reports = (check(files) for projects in MINIATURES.values() for files in projects.values())
    first, *_ = next(report.limits for report in reports if report.limits)
    assert first.reason == LIMITS[name].reason
    assert first.reason.startswith("The search met more than 0 ")


def test_cut_is_listed_at_its_site_and_spares_the_others(monkeypatch):
    chain = "def f0(n): step(n)\n" + "".join(f"def f{n + 1}(n): f{n}(n)\n" for n in range(5))
    source = WARNING + chain + "for i in range(100): f5(i)\n"
    assert [f.line for f in check({"main.py": source}).findings if f.level == "warning"] == [6, 7]
    lower(monkeypatch, 3, ["MAX_CHAINS"])
    report = check({"main.py": source})
    assert [finding.line for finding in report.findings] == [6]
    assert [(each.path, each.line, each.code) for each in report.limits] == [
        ("main.py", 7, "TT302")
    ]
    quiet = source.replace("def f0(n): step(n)", "def f0(n): step(n)  # tensortune: ignore[TT302]")
    assert not check({"main.py": quiet}).limits


def test_memoised_query_raises_for_everyone_who_asks(monkeypatch):
    value = "n = 1 if a else 2 if b else 3\n"
    loops = "for i in range(100): step(i + n)\n" * 2
    lower(monkeypatch, 2, ["MAX_POINTEES"])
    report = check({"main.py": STEP + value + loops})
    assert not report.findings
    assert [each.line for each in report.limits if each.code == "TT302"] == [6, 7]


def test_cut_while_a_fix_is_planned_keeps_the_finding_alone(monkeypatch):
    def cut_short(*_):
        raise CutShortError(limits.MAX_USES)

    monkeypatch.setattr(rule, "move_map", cut_short)
    report = check({"main.py": SLOW_MAP})
    assert [(f.level, f.fix) for f in report.findings if f.code == "TT201"] == [("warning", None)]
    assert [(each.code, each.line) for each in report.limits] == [("TT201", 3)]


MAP = """import tensorflow as tf
class Base:
    def scale(self, x):
        return x / 255.0
    def batches(self):
        rows = tf.reshape(tf.range(1.0, 4001.0), [1000, 4])
        return tf.data.Dataset.from_tensor_slices(rows).map(self.scale).batch(32)
{}print(next(iter(Kind0().batches()))[0])
"""
SCALE = "class Kind{}(Base):\n    def scale(self, x):\n        return x / tf.reduce_max(x)\n"
LOSS = """import torch
class Base:
    def __init__(self):
        self.model = torch.nn.Linear(3, 1)
    def end_epoch(self, total):
        print(float(total))
    def fit(self):
        total = 0
        for i in range(100):
            loss = self.model(torch.ones(4, 3)).pow(2).mean()
            loss.backward(retain_graph=True)
            total += loss
        self.end_epoch(total)
{}Kind0().fit()
"""
END = "class Kind{}(Base):\n    def end_epoch(self, total):\n        total.backward()\n"


@pytest.mark.parametrize("count", [1, 4, 9, 16, 21, 100, 3000])
@pytest.mark.parametrize(("base", "heir"), [(MAP, SCALE), (LOSS, END)], ids=["map", "loss"])
def test_many_overrides_are_not_taken_for_none(base, heir, count):
    report = check({"main.py": base.format("".join(map(heir.format, range(count))))})
    assert not [each for each in report.findings if each.fix and each.fix.safety == "safe"]


LIMIT_NAME = re.compile(r"MAX_|MOST_|DEEPEST|NEAREST|NEARBY|_PER_|_LIMIT|DEPTH")
POLICIES = {
    "MAX_CACHE_KEYS": "a cache with more keys does not excuse the work behind it",
    "MAX_HARMLESS_COMPILATIONS": "up to so many get a note, and more a warning",
    "MAX_HEADER_LINES": "how much of a loop's header a finding underlines",
    "MAX_PEEK": "reading so few elements is not reading a dataset",
    "MAX_SMALL_BATCH": "a larger batch pays for the setup of `predict`",
    "MAX_STATEMENTS": "how far a fix may move a `map`; the finding does not depend on it",
}
"""These say what is worth a finding or a fix. None makes a query's answer incomplete."""
COUNTDOWNS = {"depth", "budget", "most", "limit", "fuel"}
WORKLISTS = {"pending", "seen", "frames", "scanned", "visited", "queue"}
CHECKER = ROOT / "src" / "tensortune" / "checker"
SOURCES = [
    path
    for layer in ("semantic", "loops", "frameworks", "rules")
    for path in sorted((CHECKER / layer).rglob("*.py"))
    if path.stem != "limits"
]


def private_limits(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) if LIMIT_NAME.search(name):
                yield from {name} - POLICIES.keys()
            case ast.arg(arg=name) if name in COUNTDOWNS:
                yield name
            case ast.Attribute(attr="_most", ctx=ast.Load(), value=ast.Name(id=name)):
                yield from {name} - {"self"}
            case ast.Call(func=ast.Name(id="SearchLimit" | "islice" as name)):
                yield name
            case ast.Compare(
                left=ast.Call(func=ast.Name(id="len"), args=[counted]), ops=[ast.Lt() | ast.GtE()]
            ) if ast.unparse(counted).rpartition(".")[2].lstrip("_") in WORKLISTS:
                yield ast.unparse(node)


@pytest.mark.parametrize(
    "source",
    [
        "MOST_STEPS = 40",
        "def walk(value, depth: int = 3): ...",
        "found = islice(callers, 8)",
        "while len(self._pending) < 50: ...",
        "found = callers[: MAX_CHAINS._most]",
    ],
)
def test_private_limits_are_recognised(source):
    assert list(private_limits(source))


def test_no_query_or_rule_has_a_limit_of_its_own():
    found = {str(path): list(private_limits(path.read_bytes())) for path in SOURCES}
    assert {name: each for name, each in found.items() if each} == {}


def test_every_named_policy_exists():
    text = "".join(path.read_text(encoding="utf-8") for path in SOURCES)
    assert POLICIES.keys() - re.findall(r"\w+", text) == set()
