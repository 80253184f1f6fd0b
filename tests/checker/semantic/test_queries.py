"""The core queries of the semantic and loop layers, each on a tiny program."""

import pytest
from snippets import Snippet

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import repetitions
from tensortune.checker.semantic.calls import callee_frames, resolve_callees
from tensortune.checker.semantic.constant_ints import integers, max_length
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.path_conditions import guards, is_dead
from tensortune.checker.semantic.points_to.objects import UNKNOWN, Holds, Instance, constants, is_a
from tensortune.checker.semantic.uses import uses


def cases(**table):
    """Parametrise a test by `name=(source, expected)`."""
    return pytest.mark.parametrize(("source", "expected"), table.values(), ids=list(table))


# Points-to sets


@cases(
    branch=("x = 1 if c else 2\nprobe(x)", {1, 2}),
    overwritten=("x = 1\nx = 2\nprobe(x)", {2}),
    dead_branch=("DEBUG = False\ndef f(): probe(1 if DEBUG else 2)", {2}),
    loop=("x = 1\nwhile c:\n  probe(x)\n  x = 2", {1, 2}),
    every_caller=("def f(x=3): probe(x)\nf(1)\nf(x=2)\nf()", {1, 2, 3}),
    one_call=("def same(x): return x\nsame(1)\nprobe(same(2))", {2}),
    recursion_is_unknown=("def f(x): return x if c else f(2)\nprobe(f(1))", None),
    closure=("def f(x): return lambda: x\nf(1)\nprobe(f(2)())", {2}),
    rebound_global=("x = 1\ndef f():\n  global x\n  x = 2\ndef g(): probe(x)", {1, 2}),
    attribute=("class A:\n  def __init__(self): self.x = 1\nprobe(A().x)", {1}),
    dict_key=("probe({'a': 1, 'b': 2}['b'])", {2}),
    appended=("xs = [1]\nxs.append(2)\nfor x in xs: probe(x)", {1, 2}),
    unpacked=("def f(): return 1, 2\n_, x = f()\nprobe(x)", {2}),
    generator=("def f(): yield 1\nfor x in f(): probe(x)", {1}),
)
def test_literals_that_a_value_may_be(source, expected):
    found = constants(Snippet(source).probed)
    assert (found and set(found)) == expected


@cases(
    arithmetic=("probe(len(x) * 2)", Holds.MUST),
    none_is_ignored=("probe(None if c else 1)", Holds.MUST),
    either=("probe(1 if c else 'a')", Holds.MAY),
    annotation=("def f(x: int): probe(x)", Holds.MUST),
    division=("probe(1 / 2)", Holds.UNPROVEN),
    no_caller=("def f(x): probe(x)", Holds.UNPROVEN),
)
def test_whether_a_value_is_an_int(source, expected):
    assert is_a(Snippet(source).probed, (Kind.INT,)) is expected


def test_an_unknown_name_may_be_anything():
    assert Snippet("probe(x)").probed.points_to == (UNKNOWN,)


def test_self_may_belong_to_a_subclass_and_a_new_object_does_not():
    snippet = Snippet("class A:\n  def f(self): probe(self)\nA()")
    assert snippet.probed.points_to == (Instance(snippet.body("A"), exact=False),)
    assert snippet.call("A").points_to == (Instance(snippet.body("A"), exact=True),)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_mutual_recursion_has_one_answer_in_either_order(order):
    snippet = Snippet("def f(x): probe(x); g(x)\ndef g(y): probe(y); f(y)\nf(1)\ng(2)")
    probes = snippet.calls("probe")
    assert [set(constants(probes[n].argument(0))) for n in order] == [{1, 2}, {1, 2}]


def test_integers_and_lengths_are_folded():
    assert integers(Snippet("n = 2 if c else 3\nprobe(n * 4 + 1)").probed) == [9, 13]
    assert max_length(Snippet("probe(zip(range(2, 9), xs))").probed) == 7
    assert max_length(Snippet("xs = [1]\nxs.append(2)\nprobe(xs)").probed) is None


def test_definitions_are_found_where_the_kind_is_unknown():
    snippet = Snippet("def f(x): probe(x)\ndef g(): return make()\nf(g())")
    assert [each.merged for each in definitions(snippet.probed)] == snippet.calls("make")


# Names


@cases(
    alias=("import numpy as np\nprobe(np.linalg.norm)", ["numpy.linalg.norm"]),
    from_import=("from numpy import linalg as la\ndef f(): probe(la.norm)", ["numpy.linalg.norm"]),
    star=("from numpy import *\nprobe(zeros)", ["numpy.zeros"]),
    builtin=("probe(len)", ["builtins.len"]),
    python_2=("probe(xrange)", ["builtins.range"]),
    dynamic=("import importlib\nprobe(importlib.import_module('torch').nn)", ["torch.nn"]),
    re_export=("from compat import xp\nprobe(xp.zeros)", ["numpy.zeros"]),
    star_re_export=("from compat import *\nprobe(xp.zeros)", ["numpy.zeros"]),
    shadowed=("import numpy as np\ndef f(np): probe(np.zeros)", []),
    class_scope=("import numpy as x\nclass A:\n  x = 1\n  def f(self): probe(x)", ["numpy"]),
)
def test_library_names(source, expected):
    assert library_names(Snippet(source, compat="import numpy as xp").probed) == expected


def test_an_import_cycle_ends():
    snippet = Snippet("from other import x\nprobe(x)", other="from main import x")
    assert library_names(snippet.probed) == []


# Callees and callers

CALLS_OF_TARGET = {
    "direct": "def target(): pass\ntarget()",
    "argument": "def target(): pass\ndef main(): run(target)\ndef run(f): f()",
    "partial": "import functools\ndef target(x): pass\nf = functools.partial(target, 1)\nf()",
    "table": "def target(): pass\ntable = {'a': target}\ntable['a']()",
    "inherited": "class A:\n  def target(self): pass\nclass B(A): pass\nb = B()\nb.target()",
    "map": "def target(x): pass\nmap(target, xs)",
}


@pytest.mark.parametrize("source", CALLS_OF_TARGET.values(), ids=list(CALLS_OF_TARGET))
def test_callers_and_callees_agree(source):
    target = Snippet(source).body("target")
    (call,) = target.callers
    assert call.line == len(source.splitlines())
    assert [each.callee.body for each in resolve_callees(call)] == [target]


def test_a_method_of_an_unrelated_class_has_no_caller():
    snippet = Snippet("class A:\n  def f(self): pass\nclass B:\n  def f(self): pass\nA().f()")
    callers = {b.owner.name: len(b.callers) for b in snippet.bodies if b.name == "f"}
    assert callers == {"A": 1, "B": 0}


def test_a_framework_says_what_calling_a_model_runs():
    snippet = Snippet(
        "import torch\nclass Net(torch.nn.Module):\n  def forward(self): pass\nnet = Net()\nnet()"
    )
    assert [call.line for call in snippet.body("forward").callers] == [5]


def test_each_call_has_a_frame_with_its_own_arguments():
    snippet = Snippet("from lib import f\nf(1)\nf(x=2)", lib="def f(x): pass")
    frames = [frame for call in snippet.calls("f") for frame in callee_frames(call)]
    assert [constants(frame.value(0)) for frame in frames] == [[1], [2]]


# Uses, and where a value escapes to


@cases(
    local=("x = make()\ny = x\nsink(y)\nother(1)", {"sink"}),
    overwritten=("def f():\n  x = make()\n  x = 1\n  sink(x)", set()),
    argument=("def f(x): sink(x)\nf(make())", {"sink"}),
    returned=("def f(): return make()\nsink(f())", {"sink"}),
    outer_variable=("x = make()\ndef f(): sink(x)", {"sink"}),
    attribute=("class A:\n  def f(self): self.x = make()\n  def g(self): sink(self.x)", {"sink"}),
    its_own_position=("def f(): return make(), 1\na, b = f()\nsink(a)\nother(b)", {"sink"}),
    in_a_container=("xs = []\nxs.append(make())\nsink(xs)", {"sink"}),
)
def test_calls_that_a_value_reaches(source, expected):
    made = Snippet(f"from library import make\n{source}").call("make")
    assert {use.reader.callee.name for use in uses(made) if use.reader.tag == Tag.CALL} == expected


# Path conditions


@cases(
    nested=("if a:\n  if b: pass\n  else: probe()", {("a", True), ("b", False)}),
    conjunction=("if a and not b: probe()", {("a", True), ("b", False)}),
    early_return=("def f():\n  if a or b: return\n  probe()", {("a", False), ("b", False)}),
    short_circuit=("a or probe()", {("a", False)}),
    after_the_branch=("if a: other()\nprobe()", set()),
)
def test_guards(source, expected):
    assert {(test.name, holds) for test, holds in guards(Snippet(source).call("probe"))} == expected


def test_an_argument_rules_out_a_branch_only_for_its_own_call():
    snippet = Snippet("def f(flag):\n  if flag: probe()\nf(True)\nf(False)")
    site = snippet.call("probe")
    frames = [frame for call in snippet.calls("f") for frame in callee_frames(call)]
    assert [is_dead(frame.value(site.index)) for frame in frames] == [False, True]
    assert not is_dead(site)


# Loops


@cases(
    none=("probe()", []),
    nearest_first=("for a in xs:\n  while b:\n    probe()", [2, 1]),
    through_calls=("def f(): probe()\ndef g(): f()\nfor x in xs: g()", [3]),
    comprehension=("[probe() for x in xs]", [1]),
    leaves_the_inner=("for a in xs:\n  for b in ys:\n    if b:\n      probe()\n      break", [1]),
    iterable=("for x in probe(): pass", []),
)
def test_loops_that_repeat_a_site(source, expected):
    found = repetitions(Snippet(source).call("probe"))
    assert [each.loop.region.line for each in found] == expected


@cases(
    outside=("n = other()\nfor i in xs: probe(n)", Variance.INVARIANT),
    pure_call=("for i in xs: probe(len(ys) + 1)", Variance.INVARIANT),
    element=("for i in xs: probe(i + 1)", Variance.VARIANT),
    carried=("n = 0\nfor i in xs:\n  probe(n)\n  n += 1", Variance.VARIANT),
    random=("import random\nfor i in xs: probe(random.random())", Variance.VARIANT),
    mutated=("ys = []\nfor i in xs:\n  ys.append(i)\n  probe(ys)", Variance.VARIANT),
    fixed_argument=("def f(a, b): probe(b)\nfor i in xs: f(i, 1)", Variance.INVARIANT),
    varying_argument=("def f(a, b): probe(a)\nfor i in xs: f(i, 1)", Variance.VARIANT),
    rebound_global=(
        "n = 0\ndef f():\n  global n\n  n += 1\ndef g(): probe(n)\nfor i in xs: f(); g()",
        Variance.VARIANT,
    ),
    unknown_call=("for i in xs: probe(other())", Variance.UNKNOWN),
)
def test_loop_invariance(source, expected):
    ((loop, site),) = repetitions(Snippet(source).call("probe"))
    assert iteration_of(loop).variance(site.argument(0)) is expected


def test_an_outer_loops_variable_is_invariant_in_the_inner_loop():
    found = repetitions(Snippet("for a in xs:\n  for b in ys: probe(a)").call("probe"))
    variances = [iteration_of(loop).variance(site.argument(0)) for loop, site in found]
    assert variances == [Variance.INVARIANT, Variance.VARIANT]


def test_a_mutated_list_is_still_the_same_object():
    source = "ys = []\nfor i in xs:\n  ys.append(i)\n  probe(ys)"
    ((loop, site),) = repetitions(Snippet(source).call("probe"))
    assert iteration_of(loop).identity_variance(site.argument(0)) is Variance.INVARIANT
