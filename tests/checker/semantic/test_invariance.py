"""Edits that keep a program's meaning keep its verdicts."""

import ast
import io
import tokenize
from functools import cache

import pytest
from harness import check_files
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import PROGRAMS

each_program = pytest.mark.parametrize("program", PROGRAMS)
few = settings(max_examples=12)


def verdicts(files):
    """Return the verdicts in the order of the source."""
    report = check_files(files)
    assert report.skipped == ()
    return [(finding.code, finding.level) for finding in report.findings]


@cache
def original(program):
    return verdicts(PROGRAMS[program])


def sources(program):
    return {name: text for name, text in PROGRAMS[program].items() if name.endswith(".py")}


def tokens(text):
    return list(tokenize.generate_tokens(io.StringIO(text).readline))


def test_programs_give_every_rule_and_level():
    codes, levels = zip(*(each for program in PROGRAMS for each in original(program)), strict=True)
    assert set(codes) >= {"TT101", "TT201", "TT202", "TT301", "TT302"}
    assert set(levels) == {"warning", "note", "dismissed"}


def renamable(trees):
    """Return the names that a program binds and that no attribute or keyword shares."""
    bound, shared = set(), {"__init__"}
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.alias(asname=name):
                bound.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                bound.add(name)
            case ast.Attribute(attr=name) | ast.keyword(arg=name):
                shared.add(name)
    return sorted(bound - shared - {None})


def renamed(tree, names):
    for node in ast.walk(tree):
        for field in {"id", "arg", "name", "asname"}.intersection(node._fields):
            setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    return ast.unparse(tree)


@each_program
@few
@given(data=st.data(), stem=st.sampled_from(["v", "_Private", "变量"]))
def test_renaming(program, data, stem):
    trees = {name: ast.parse(text) for name, text in sources(program).items()}
    candidates = renamable(trees.values())
    kept = data.draw(st.sets(st.sampled_from(candidates)))
    order = data.draw(st.permutations(candidates))
    names = {old: f"{stem}{n}" for n, old in enumerate(order) if old not in kept}
    files = {name: renamed(tree, names) for name, tree in trees.items()}
    assert verdicts(PROGRAMS[program] | files) == original(program)


def reformatted(text, indent, random):
    """Change the indentation, and break lines at random with comments and backslashes."""
    lines = ast.unparse(ast.parse(text)).split("\n")
    for index, line in enumerate(lines):
        code = line.lstrip(" ")
        depth = (len(line) - len(code)) // 4
        if code and "'" not in code and '"' not in code:
            brackets, pieces = 0, []
            for token in tokens(code):
                brackets += (token.string in list("([{")) - (token.string in list(")]}"))
                gaps = [" ", "  ", "\n", "  # step(i) (\n  "] if brackets else [" ", " ", " \\\n "]
                pieces += [token.string, random.choice(gaps)] if token.string else []
            code = "".join(pieces[:-1])
        lines[index] = random.choice(["", "\n", "# for i in x:\n"]) + indent * depth + code
    return "\n".join(lines) + "\n"


@each_program
@few
@given(indent=st.sampled_from([" ", "  ", "\t"]), random=st.randoms(use_true_random=True))
def test_reformatting(program, indent, random):
    files = {name: reformatted(text, indent, random) for name, text in sources(program).items()}
    assert verdicts(PROGRAMS[program] | files) == original(program)


def definitions(tree):
    return [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]


def moved(path, text, chosen, home):
    """Give each chosen definition a file of its own, which imports what it needs from the old."""
    tree = ast.parse(text)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    constants = [node.targets[0].id for node in tree.body if isinstance(node, ast.Assign)]
    own = {*constants, *(node.name for node in definitions(tree))}
    files = {}
    for node in definitions(tree):
        if node.name in chosen:
            used = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            needs = [f"from {path[:-3]} import {name}" for name in sorted(used & own - {node.name})]
            module = f"{home}{node.name}"
            lines = [*map(ast.unparse, imports), *needs, ast.unparse(node)]
            files[module.replace(".", "/") + ".py"] = "\n".join(lines)
            tree.body[tree.body.index(node)] = ast.parse(f"from {module} import {node.name}").body[
                0
            ]
    return files | {path: ast.unparse(tree)}


@each_program
@few
@given(data=st.data(), home=st.sampled_from(["moved_", "library.", "library.deep."]))
def test_moving_functions_to_other_files(program, data, home):
    files = dict(PROGRAMS[program])
    for path, text in sources(program).items():
        names = [node.name for node in definitions(ast.parse(text))]
        files |= moved(path, text, data.draw(st.sets(st.sampled_from(names))), home)
    assert sorted(verdicts(files)) == sorted(original(program))
