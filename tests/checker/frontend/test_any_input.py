"""No input crashes the checker or makes it give up on a file with an internal error."""

import ast
import copy
import re

from harness import check_files
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import PROGRAMS

from tensortune.core.results.check import Level
from tensortune.report.check.formats import render

SOURCES = [(files, name) for files in PROGRAMS.values() for name in files if name.endswith(".py")]
FRAGMENTS = [
    *"()[]{}'\":,;=*@\\#`\n\t\f\r\0é数 ",
    "'''",
    "f'{",
    "print ",
    "lambda ",
    "type ",
    "\n  ",
]
PRELUDE = """\
import functools, itertools
import tensorflow as tf
from main import *
sess = tf.compat.v1.Session()
data = tf.data.Dataset.range(1000)
@tf.function
def step(a, b=1, *c, **d): return a
"""
# `E` stands for an expression, `N` for a name and `B` for a block.
ATOMS = "a b f g K self step data sess tf tf.add tf.function 0 -1 2.5 1e999 '' None True ... () {}"
EXPRESSIONS = """
N(E) | N() | N(E, b=E) | N(*E, **E) | E.m | E.m(E) | E[E] | E[E:E] | E + E | E % E | E // E | -E
not E | E and E | E == E | E in E | E is None | E if E else E | [E, *E] | E, E | {E: E, **E} | {E}
[E for N in E if E] | {N: E for N in E} | (E for a, *b in E for N in E) | lambda N: E | lambda: E
f'{N}' | range(E) | range(E, E, E) | range() | enumerate(E) | zip(E, E) | zip() | len(E) | map(E, E)
getattr(E, 'm') | getattr(E) | super().m(E) | isinstance(E, E) | dict(a=E) | E.items() | E.append(E)
functools.partial(E, E) | functools.partial() | itertools.count() | tf.function(E) | tf.function()
tf.function(input_signature=E)(E) | step(E) | step(*E) | sess.run(E) | sess.run() | tf.add(E, E)
tf.reshape(E, E) | tf.reduce_sum(E, axis=E) | tf.Variable(E) | tf.cond(E, E, E) | data.map(E)
data.map(E).batch(E) | E.map() | E.batch() | data.interleave(E) | data.map(lambda a: E).batch(64)
data.apply(E) | tf.data.Dataset.zip(E) | tf.data.Dataset.from_tensor_slices(E).map(E).batch(E)
"""
SIMPLE = """
E | E | N = E | N = E | a, *b = E | N += E | N: E = E | self.m = E | E[E] = E | return E | yield E
(N := E) | del N | break | continue | raise E | assert E | global a | nonlocal b | from . import N
"""
COMPOUND = [
    "for N in E:B",
    "for N in range(100):B",
    "for a, b in E:B\nelse:B",
    "while E:B",
    "if E:B\nelse:B",
    "with E as N:B",
    "with tf.Graph().as_default():B",
    "try:B\nexcept E as N:B\nfinally:B",
    "match E:\n case [a, *b] if E: E\n case _: E",
    "def N(a, b=E):B",
    "@E\ndef N(*a, **b):B",
    "@tf.function\ndef N(a):B",
    "async def N(a: E):B",
    "class K(E):\n @property\n def m(self): return E",
    "class K(E):\n def __init__(self, a): self.m = E\n def __call__(self, a): return E",
    "class K(tf.keras.Model):B",
]
randoms = st.randoms(use_true_random=True)


def assert_survives(files):
    report = check_files(files)
    assert [skip for skip in report.skipped if skip.kind == "internal-error"] == []
    assert "".join(render("json", report, Level.DISMISSED)).isascii()
    assert "Checked" in "".join(render("text", report, Level.DISMISSED))
    return report


def generated(random):
    def choose(table):
        return random.choice(re.split(r" \| |\n", table.strip()))

    def fill(template, depth):
        def part(hole):
            if hole[0] == "N":
                return random.choice(["a", "b", "f", "g", "data"])
            if hole[0] == "B":
                return ("\n" + block(depth - 1, random.randint(1, 3))).replace("\n", "\n ")
            is_atom = depth < 0 or random.random() < 0.4
            return f"({random.choice(ATOMS.split()) if is_atom else nested()})"

        def nested():
            return fill(choose(EXPRESSIONS), min(depth, 1) - 1)

        return re.sub(r"\b[ENB]\b", part, template)

    def block(depth, length):
        nests = [depth > 0 and random.random() < 0.5 for _ in range(length)]
        templates = [random.choice(COMPOUND) if nest else choose(SIMPLE) for nest in nests]
        return "\n".join(fill(template, depth) for template in templates)

    return PRELUDE + block(3, 10) + "\n"


def grafted(text, random):
    """Put some of a program's expressions and statements in the place of others."""
    tree = ast.parse(text)
    for _ in range(random.randint(1, 6)):
        nodes = list(ast.walk(tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        target = random.choice([*calls, *(node for node in nodes if isinstance(node, ast.For))])
        kind, slots = (ast.expr, target.args) if target in calls else (ast.stmt, target.body)
        graft = copy.deepcopy(random.choice([node for node in nodes if isinstance(node, kind)]))
        start = random.randint(0, len(slots))
        slots[start : start + random.randint(0, 2)] = [graft] * random.randint(kind is ast.stmt, 1)
    return ast.unparse(tree)


@settings(max_examples=150)
@given(randoms)
def test_generated_programs(random):
    report = assert_survives({"main.py": generated(random), "other.py": generated(random)})
    assert report.skipped == ()


@settings(max_examples=100)
@given(st.sampled_from(SOURCES), randoms)
def test_programs_with_grafts(source, random):
    files, name = source
    assert_survives(files | {name: grafted(files[name], random)})


@settings(max_examples=100)
@given(st.sampled_from(SOURCES), randoms)
def test_programs_with_typing_errors(source, random):
    files, name = source
    text = files[name]
    for _ in range(random.randint(1, 5)):
        start = random.randrange(len(text))
        text = text[:start] + random.choice(FRAGMENTS) + text[start + random.choice([0, 1, 20]) :]
    assert_survives(files | {name: text})


@settings(max_examples=100)
@given(st.binary() | st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_noise_in_every_file_that_is_read(content):
    assert_survives({"a.py": content, "requirements.txt": content, ".gitignore": content})
