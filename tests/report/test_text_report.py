"""The text report stays short where one loop has many findings."""

from projects import write_project

from tensortune.checker.engine.run import check
from tensortune.core.results.check import Level
from tensortune.report.check.formats import render


def report_on(root, source):
    write_project(root, {"train.py": "import tensorflow.compat.v1 as tf\n" + source})
    return check([root], jobs=1)


def test_notes_of_one_loop_are_counted_past_the_first_few(tmp_path):
    ops = "".join(f"        tf.pow(x, {power})\n" for power in range(10))
    report = report_on(tmp_path, "def powers(x, rows):\n    for row in rows:\n" + ops)
    text = "".join(render("text", report, Level.NOTE))
    assert text.count("note TT101") == 6
    assert "train.py:3:5: 4 more notes about this loop" in text
    assert "10 notes" in text
    assert "".join(render("concise", report, Level.NOTE)).count("note TT101") == 10


def test_a_long_chain_is_spelt_out_once(tmp_path):
    report = report_on(
        tmp_path,
        "def inner(sess, x):\n    sess.run([tf.abs(x), tf.exp(x)])\n"
        "def outer(sess, x):\n    inner(sess, x)\n"
        "def train(x):\n    sess = tf.Session()\n    while True:\n        outer(sess, x)\n",
    )
    text = "".join(render("text", report, Level.NOTE))
    assert text.count("warning TT101") == 2
    assert text.count("repeated by this loop") == 1
    assert text.count("the same calls and loop as the warning above") == 1
