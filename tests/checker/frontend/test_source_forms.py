"""Files as users have them give the findings of a clean file, at the same places."""

from dataclasses import replace

import pytest
from harness import LOOP, STEP, WARNING, check_files, example_files, spans

SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 5),
    "no final line end": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "form feeds": lambda text: text.replace("\n\n", "\n\f\n"),
    "separators in comments": lambda text: text.replace("\n\n", "\n# \x1c\x85\u2028\v\n"),
}
PYTHON_2 = [
    "print CALL",
    "print 'loss', CALL,",
    "print'%d' % CALL",
    "print >>log, CALL",
    "print (1), CALL; print 2",
    "print \\\n        CALL",
    "if i: print CALL",
    "print {1: CALL}",
    "print [x for x in CALL]",
    "print .5, CALL",
    "print ('a'\n        'b') % CALL; print 1",
    "exec 'x = 1' in scope; CALL",
    "exec('x = 1') in scope; print 1; CALL",
    "x = 10L + 0777 + 0xFFL + 0777L; CALL",
    "x = ur'\\d' + '\\user' + b'é' + '\\N'; CALL",
    "x = `CALL`",
    "x = CALL <> 3",
    "x = y.cuda(async=True); CALL",
    "x = lambda (a, b): a; CALL",
    "x = lambda c, (a, b): a; CALL",
    "def f(a, (b, c), d=(1, 2)): pass\n    CALL",
    "def f((a, b), (c, d)): pass\n    CALL",
    "try: CALL\n    except ValueError, error: print error",
    "try: CALL\n    except errors(), error: pass",
    "try: CALL\n    except (A, B), error: pass",
    "CALL\n    if x: raise ValueError, 'bad %s' % x",
    "CALL\n    if x: raise errors.get(x), 'bad', trace",
]
NEWER = [
    "type Pair[T] = tuple[T, T]; CALL",
    "def f[T: int, *Ts](x: T) -> T: return x\n    CALL",
    "def f[\n        T = int,\n    ](x): pass\n    CALL",
    "class Box[T](Base): pass\n    CALL",
    'x = f"{names["a"]} {CALL}"',
    "x = f'{'\\n'.join(names)}'; CALL",
    'x = f"{f"{f"{1}"}"}"; CALL',
    'x = f"{\n        1 + 2\n    }"; CALL',
    "x = t'{i}'; CALL",
    "try: CALL\n    except A, B, C: pass",
    "lazy import json; CALL",
    "lazy from json import loads; CALL",
    "x = [*row for row in rows]; CALL",
    "x = {**row for row in rows}; CALL",
]
WIDE = ["x = '数据 🙂'; CALL", "损失 = CALL", "print '数据', CALL", "\f    x = 'é';\tCALL"]
HUGE = {
    "5,000 terms": "x = CALL" + " + a" * 5000,
    "5,000 terms over lines": "x = (CALL" + "\n + a" * 5000 + ")",
    "5,000 calls in a chain": "CALL; x = a" + ".b()" * 5000,
    "400 elifs": "if a: b = 0\n"
    + "".join(f"    elif a == {n}: b = {n}\n" for n in range(400))
    + "    else: CALL",
    "90 blocks": "".join(f"if a{n}:\n    {' ' * (n + 1)}" for n in range(90)) + "CALL",
    "90 brackets": "x = " + "f(" * 90 + "CALL" + ")" * 90,
}


def assert_found_in_place(statement, header="", encoding="utf-8"):
    template = f"{header}{STEP}for i in range(100):\n    {statement}\n"
    before = template[: template.index("CALL")].split("\n")
    line, column = len(before), len(before[-1]) + 1
    report = check_files({"训练/模型.py": template.replace("CALL", "step(i)").encode(encoding)})
    assert report.skipped == ()
    assert spans(report) == [("TT302", "warning", line, column, line, column + 7)]
    assert report.findings[0].path == "训练/模型.py"


@pytest.mark.parametrize("form", SAVED_AS)
def test_example_saved_another_way(form):
    clean = example_files()
    report = check_files({name: SAVED_AS[form](text) for name, text in clean.items()})
    assert report.skipped == ()
    assert spans(report) == spans(check_files(clean))


@pytest.mark.parametrize("statement", PYTHON_2 + NEWER + WIDE)
def test_finding_beside_other_syntax(statement):
    assert_found_in_place(statement)


@pytest.mark.parametrize("name", HUGE)
def test_finding_in_huge_code(name):
    assert_found_in_place(HUGE[name])


@pytest.mark.parametrize(("coding", "text"), [("latin-1", "café"), ("gbk", "数据"), ("sjis", "表")])
@pytest.mark.parametrize("first_line", ["", "#!/usr/bin/env python\n"])
def test_declared_coding(coding, text, first_line):
    assert_found_in_place(
        f"x = '{text}'; CALL", f"{first_line}# -*- coding: {coding} -*-\n", coding
    )


@pytest.mark.parametrize(
    ("block", "column"), [("\tx = 1\n\tstep(i)\n", 2), ("        x = 1\n\tx =\t2; step(i)\n", 9)]
)
def test_tab_counts_as_one_column(block, column):
    report = check_files({"a.py": f"{STEP}for i in range(100):\n{block}"})
    assert report.skipped == ()
    assert spans(report) == [("TT302", "warning", 7, column, 7, column + 7)]


def test_example_with_python_2_in_every_file_is_unchanged():
    clean = example_files()
    old = {name: text + "print 'done'\n" * name.endswith(".py") for name, text in clean.items()}
    unfixed = tuple(replace(finding, fix=None) for finding in check_files(clean).findings)
    assert check_files(old) == replace(check_files(clean), findings=unfixed)


@pytest.mark.parametrize(
    "broken",
    ["x = = 1", "x = 'open", "x = (1,", "$ pip install x", ">>> x", "  x = 1", "x = )"],
)
def test_broken_statement_is_named_and_the_rest_is_checked(broken):
    report = check_files({"a.py": f"x = 0\n{broken}\n{WARNING}"})
    (skip,) = report.skipped
    assert (skip.kind, skip.partial) == ("syntax", True)
    assert "line 2" in skip.reason
    assert spans(report) == [("TT302", "warning", 8, 5, 8, 12)]


@pytest.mark.parametrize(
    "ending", ["def f():", "try:\n    x = 1", "@wraps", "x = '''open", "x = \\"]
)
def test_file_that_is_being_typed_is_checked_in_part(ending):
    report = check_files({"a.py": f"{STEP}{LOOP}{ending}\n"})
    assert [(skip.kind, skip.partial) for skip in report.skipped] == [("syntax", True)]
    assert spans(report) == [("TT302", "warning", 6, 5, 6, 12)]


FILLER = "def helper(x):\n    return x\n\n\n" * 200


@pytest.mark.parametrize(
    "middle",
    [
        FILLER,
        f'TEMPLATE = """\n{FILLER}"""\n',
        "@decorated\n\ndef spaced():\n    pass\n\n" * 200,
        "product = (a" + "\n\n@ b" * 1500 + ")\n",
        FILLER + "print 'Python 2'\n\n",
    ],
    ids=["definitions", "string", "decorators", "brackets", "late Python 2"],
)
def test_long_file_is_read_whole_wherever_it_is_cut(middle):
    source = STEP + FILLER + middle + FILLER + LOOP
    report = check_files({"long.py": source})
    assert [finding.line for finding in report.findings] == [source.count("\n")]
    assert not report.skipped
