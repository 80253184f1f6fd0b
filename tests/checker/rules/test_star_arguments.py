"""No rule or fix fails on a call whose arguments are unpacked, missing or given by name."""

import ast

import pytest
from miniatures import check, each_group


def _all_unpacked(call):
    call.args = [ast.Starred(ast.Name("args"))]
    call.keywords = [ast.keyword(None, ast.Name("kwargs"))]


def _own_unpacked(call):
    call.args = [ast.Starred(ast.List(call.args))]


def _last_unpacked(call):
    call.args[-1:] = [ast.Starred(ast.List(call.args[-1:]))]


def _by_keywords(call):
    call.args, call.keywords = [], [ast.keyword(None, ast.Name("kwargs"))]


def _missing(call):
    call.args, call.keywords = [], []


def _last_missing(call):
    del call.args[-1:]


REWRITES = (_all_unpacked, _own_unpacked, _last_unpacked, _by_keywords, _missing, _last_missing)


def _spelling(call):
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def variants(files):
    """Yield ways to rewrite all calls of one name. The rest of the project still leads there."""
    trees = {}
    for name, text in files.items():
        try:
            trees[name] = ast.parse(text) if name.endswith(".py") else None
        except SyntaxError:
            return
    trees = {name: tree for name, tree in trees.items() if tree}
    calls = [n for tree in trees.values() for n in ast.walk(tree) if isinstance(n, ast.Call)]
    for word in dict.fromkeys(map(_spelling, calls)):
        for rewrite in REWRITES:
            yield (
                word,
                rewrite,
                lambda word=word, rewrite=rewrite: _with(trees, calls, word, rewrite),
            )


def _with(trees, calls, word, rewrite):
    chosen = [(call, call.args, call.keywords) for call in calls if _spelling(call) == word]
    for call, arguments, _ in chosen:
        call.args = list(arguments)
        rewrite(call)
    texts = {name: ast.unparse(tree) + "\n" for name, tree in trees.items()}
    for call, *given in chosen:
        call.args, call.keywords = given
    return texts


@each_group
def test_rewritten_calls(projects):
    """Each name is rewritten in each way once for a rule, in the first project that calls it."""
    done, failures = set(), []
    for name, files in projects.items():
        for word, rewrite, rewritten in variants(files):
            if (word, rewrite) not in done:
                done.add((word, rewrite))
                skipped = check(files | rewritten()).skipped
                failures += [(name, word, rewrite.__name__, each.reason) for each in skipped]
    assert failures == []


@pytest.mark.parametrize("function", ["compile", "jit.trace", "jit.script", "jit.trace_module"])
def test_wrapper_that_hands_its_arguments_on(function):
    source = (
        f"import torch\ndef wrap(*args, **kwargs):\n    return torch.{function}(*args, **kwargs)\n"
    )
    assert not check({"main.py": source + "for i in range(99): wrap(model)(i)\n"}).skipped
