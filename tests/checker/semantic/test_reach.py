"""Findings survive long chains of calls and widely used helpers."""

import pytest
from projects import check_project

from tensortune.core.results.check import Level

HEAD = "import tensorflow.compat.v1 as tf\n@tf.function\ndef step(n): return n\n"
RANGE = "tf.data.Dataset.range(9)"


def chain(first, length):
    links = "".join(f"def f{n}(x): return f{n - 1}(x)\n" for n in range(1, length))
    return f"def f0(x): return {first}\n{links}last = f{length - 1}\n"


def callers(call):
    return "".join(f"def user{n}(): return {call}\n" for n in range(30))


def warned(root, files):
    return [f.code for f in check_project(root, files) if f.level is Level.WARNING]


DEEP = {
    "TT101": chain("tf.abs(x)", 80) + "s = tf.Session()\nfor i in range(99): s.run(last(i))\n",
    "TT301": chain("tf.function(lambda y: y)(x)", 80) + "for i in range(99): last(1)\n",
    "TT302": chain("step(x)", 80) + "for i in range(99): last(i)\n",
}


@pytest.mark.parametrize("padding", [0, 1000], ids=["small", "large"])
@pytest.mark.parametrize("code", DEEP)
def test_loop_far_above_the_site(tmp_path, code, padding):
    others = "".join(f"def other{n}(): pass\n" for n in range(padding))
    assert warned(tmp_path, {"main.py": HEAD + DEEP[code], "others.py": others}) == [code]


@pytest.mark.parametrize(
    ("code", "source"),
    [
        ("TT201", chain("x.shuffle(3)", 12) + f"last({RANGE}).map(lambda x: x * 2).batch(4)\n"),
        ("TT201", chain("x * 2", 12) + f"{RANGE}.map(last).batch(4)\n"),
        ("TT302", chain("x * 2", 12) + "for i in range(99): step(last(i))\n"),
        (
            "TT201",
            "def prep(d): return d.map(lambda x: x * 2).batch(4)\n" + callers(f"prep({RANGE})"),
        ),
        (
            "TT302",
            "def go(n): step(n)\n" + callers("go(tf.ones(1))") + "for i in range(99): go(i)\n",
        ),
    ],
    ids=["dataset-returned", "element", "number", "shared-pipeline", "shared-step"],
)
def test_values_through_many_functions(tmp_path, code, source):
    assert warned(tmp_path, {"main.py": HEAD + source}) == [code]


def test_results_that_branch_at_every_level_end(tmp_path):
    levels = "".join(
        f"def f{n}(x): return {' + '.join([f'f{n - 1}(x)'] * 6)}\n" for n in range(1, 30)
    )
    source = f"def f0(x): return x\n{levels}for i in range(99): step(f29(i)); step(i)\n"
    assert "TT302" in warned(tmp_path, {"main.py": HEAD + source})


def test_map_behind_many_functions_in_a_large_library(tmp_path):
    pipeline = "x.map(lambda y: y + tf.random.normal([]))"
    main = HEAD + chain(pipeline, 5) + f"for row in last({RANGE}).cache().repeat(): pass\n"
    others = "".join(f"def other{n}(): pass\n" for n in range(1000))
    assert "TT203" in warned(tmp_path, {"main.py": main, "others.py": others})


@pytest.mark.parametrize("padding", [0, 1000], ids=["small", "large"])
def test_unit_tests_keep_their_warnings_and_notes(tmp_path, padding):
    test = f"import pytest\n{HEAD}{RANGE}.map(lambda x: x * 2).batch(4)\n"
    files = {
        "test_it.py": test + "for i in range(99): step(i)\n",
        "others.py": "".join(f"def other{n}(): pass\n" for n in range(padding)),
    }
    shown = {f.code for f in check_project(tmp_path, files) if f.level is not Level.DISMISSED}
    assert shown == {"TT201", "TT302"}
