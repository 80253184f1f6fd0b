"""The rules' verdicts on miniature projects, and the spans and evidence of their findings.

A case is a file or a folder in `rules/<CODE>/`. `# expect: CODE` asks for a warning that starts on
its line; `note` or `dismissed` after the code asks for that level. Beyond its marks, a case may
give no note of its folder's rule and no warning of any rule.
"""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import ROOT
from projects import check_project

from tensortune.checker.rules.registry import RULES
from tensortune.core.results.check import Finding, Level

FOLDER = ROOT / "tests" / "rules"
CASES = sorted(path for path in FOLDER.glob("TT*/*") if path.name != "__pycache__")
MARK = re.compile(r" *# expect: (TT\d+)(?: (note|dismissed))?")


def read_case(case: Path) -> dict[str, str]:
    if case.is_file():
        return {case.name: case.read_text(encoding="utf-8")}
    return {
        path.relative_to(case).as_posix(): path.read_text(encoding="utf-8")
        for path in case.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case(case, tmp_path):
    files = read_case(case)
    wanted = Counter(
        (name, number, code, level or "warning")
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for code, level in MARK.findall(line)
    )
    findings = check_project(tmp_path, {name: MARK.sub("", text) for name, text in files.items()})

    faults = []
    for finding in findings:
        key = finding.path, finding.line, finding.code, finding.level.value
        lowest = Level.NOTE if finding.code == case.parent.name else Level.WARNING
        if wanted[key]:
            wanted[key] -= 1
        elif finding.level.rank >= lowest.rank:
            faults.append("{}:{} unwanted {} {}: ".format(*key) + finding.message)
    faults += ["{}:{} missing {} {}".format(*key) for key in wanted.elements()]
    assert not faults, "\n".join(sorted(faults))


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_cases_cover_the_levels_on_the_page(rule, level):
    texts = [text for case in CASES for text in read_case(case).values()]
    marks = {(found, kind or "warning") for text in texts for found, kind in MARK.findall(text)}
    assert ((rule.code, level) in marks) == (f"**{level.title()}:**" in rule.page)


def only(findings: list[Finding], code: str) -> Finding:
    [finding] = [finding for finding in findings if finding.code == code]
    return finding


def chain(finding: Finding) -> list[tuple[str, str, int]]:
    return [(link.role, link.path, link.line) for link in finding.related]


def position(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


SESSION = "with tf.compat.v1.Session() as session:\n    for _ in range(100):\n        "
WATCH = (
    "def watch(session, op, x):\n    for _ in range(100):\n        session.run(op(x))\n"
    "session = tf.compat.v1.Session()\n"
)
ROWS = "rows = tf.data.Dataset.range(100)\n"
LOOP = "for n in range(100):\n    "
STEP = "@tf.function\ndef step(x, n): return x\n" + LOOP

# The wanted span lies between « and ».
SPANS = {
    "call": ("TT101", SESSION + "session.run(«tf.argmax(x, 1)»)"),
    "outermost call": ("TT101", SESSION + "session.run(«tf.argmax(tf.abs(x), 1)»)"),
    "method call": ("TT101", "v = tf.Variable(0)\n" + SESSION + "session.run(«v.assign(1)»)"),
    "op by position": ("TT101", WATCH + "watch(session, «tf.math.reduce_mean», x)"),
    "op by keyword": ("TT101", WATCH + "watch(session, x=x, op=«tf.reduce_mean»)"),
    "map in a chain": ("TT201", ROWS + "rows.shuffle(9).«map(lambda x: x * 2)».batch(8)"),
    "map over lines": ("TT201", ROWS + "(rows\n  .«map(\n    lambda x: x * 2\n  )»\n  .batch(8))"),
    "map after a backslash": ("TT201", ROWS + "rows. \\\n  «map (lambda x: x * 2)».batch(8)"),
    "map after CJK": ("TT201", ROWS + "说明 = '数据😀'; rows.«map(lambda x: x * 2)».batch(8)"),
    "serial map": ("TT202", ROWS + "rows.take(50).«map(parse)».repeat()"),
    "interleave": ("TT202", ROWS + "rows.«interleave(read, cycle_length=4)».repeat()"),
    "wrapping call": ("TT301", "def f(): pass\n" + LOOP + "«tf.function(f)»()"),
    "decorator": ("TT301", LOOP + "@«tf.function»\n    def f(): pass\n    f()"),
    "decorator with options": (
        "TT301",
        LOOP + "@«tf.function(\n        jit_compile=True)»\n    def f(): pass\n    f()",
    ),
    "compiled call": ("TT302", STEP + "y = «step(x, n)» + 1"),
    "compiled call over lines": ("TT302", STEP + "«step(\n        x,\n        n=n,\n    )»"),
    "compiled call around CJK": ("TT302", STEP + "损失 = «step('训练', n)»"),
}


@pytest.mark.parametrize(("code", "source"), SPANS.values(), ids=SPANS)
def test_span(code, source, tmp_path):
    before, inside, after = re.split("[«»]", f"import tensorflow as tf\n{source}\n")
    text = before + inside + after
    finding = only(check_project(tmp_path, {"main.py": text}), code)
    assert (finding.line, finding.column) == position(text, len(before))
    assert (finding.end_line, finding.end_column) == position(text, len(before + inside))


def test_graph_node_leads_through_calls_to_the_loop(tmp_path):
    files = {
        "store.py": """
            import tensorflow.compat.v1 as tf
            def save(session):
                tf.train.Saver().save(session, "model")
            def finish_epoch(session):
                save(session)
            """,
        "train.py": """
            import tensorflow.compat.v1 as tf
            from store import finish_epoch
            with tf.Session() as session:
                for epoch in range(100):
                    session.run("train")
                    finish_epoch(session)
            """,
    }
    finding = only(check_project(tmp_path, files), "TT101")
    assert (finding.path, finding.line) == ("store.py", 3)
    assert chain(finding) == [
        ("call", "store.py", 5),
        ("call", "train.py", 6),
        ("loop", "train.py", 4),
    ]


def test_map_points_at_its_batch(tmp_path):
    files = {
        "data.py": """
            import tensorflow as tf
            def doubled():
                return tf.data.Dataset.range(100).map(lambda x: x * 2)
            """,
        "train.py": """
            from data import doubled
            batches = doubled().shuffle(10).batch(8)
            """,
    }
    finding = only(check_project(tmp_path, files), "TT201")
    assert chain(finding) == [("batch", "train.py", 2)]
    assert finding.related[0].column == len("batches = doubled().shuffle(10).") + 1


def test_creation_gives_the_outer_function_its_call_and_the_loop(tmp_path):
    files = {
        "pkg/effects.py": """
            import tensorflow as tf
            def fade(clip):
                @tf.function
                def halve(frames):
                    return frames / 2
                return halve(clip)
            """,
        "main.py": """
            import tensorflow as tf
            from pkg.effects import fade
            while True:
                fade(tf.ones([4]))
            """,
    }
    assert chain(only(check_project(tmp_path, files), "TT301")) == [
        ("definition", "pkg/effects.py", 2),
        ("call", "main.py", 4),
        ("loop", "main.py", 3),
    ]


def test_argument_gives_the_definition_and_the_loop_that_changes_it(tmp_path):
    files = {
        "steps.py": """
            import tensorflow as tf
            def scale(batch, epoch):
                return batch * epoch
            step = tf.function(scale)
            """,
        "train.py": """
            from steps import step
            def train(batches):
                for epoch in range(90):
                    for batch in batches:
                        step(batch, epoch)
            """,
    }
    definition, loop = chain(only(check_project(tmp_path, files), "TT302"))
    assert definition in [("definition", "steps.py", 2), ("definition", "steps.py", 4)]
    assert loop == ("loop", "train.py", 3)


def varying_argument_message(arguments: str, root: Path) -> str:
    source = f"""
        import tensorflow as tf
        @tf.function
        def step(batch, amount, label=None): ...
        for n in range(100):
            step(tf.ones([2]), {arguments})
        """
    return only(check_project(root, {"main.py": source}), "TT302").message


@pytest.mark.parametrize(
    ("argument", "kind"),
    [
        ("n", "int"),
        ("amount=n + 1", "int"),
        ("n / 2", "float"),
        ("0.1 * n", "float"),
        ("float(n)", "float"),
        ("str(n)", "str"),
        ("f'run-{n}'", "str"),
        ("[n, 1]", "list"),
        ("(n, 1)", "tuple"),
        ("{'step': n}", "dict"),
    ],
)
def test_message_names_the_argument_and_its_type(argument, kind, tmp_path):
    message = varying_argument_message(argument, tmp_path)
    assert "`amount`" in message
    assert re.search(rf"\b{kind}\b", message)
    assert "`batch`" not in message


def test_one_finding_names_every_changing_argument(tmp_path):
    message = varying_argument_message("n, label=str(n)", tmp_path)
    assert re.search(r"`amount`.*\bint\b.*`label`.*\bstr\b", message)
