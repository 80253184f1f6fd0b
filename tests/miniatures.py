"""The miniature projects of `rules/` and `fixes/`, for tests that vary them all."""

import re

import pytest
from harness import ROOT, check_files

MARK = re.compile(r" *# expect: .*")


def _read(case):
    paths = [case] if case.is_file() else sorted(case.rglob("*.*"))
    folder = case.parent if case.is_file() else case
    return {
        path.relative_to(folder).as_posix(): MARK.sub("", path.read_text(encoding="utf-8"))
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def _by_rule():
    found = {}
    cases = [*ROOT.glob("tests/rules/TT*/[!_]*"), *ROOT.glob("tests/fixes/TT*/[!_]*/[!_]*")]
    for case in sorted(cases):
        name = case.relative_to(ROOT / "tests")
        found.setdefault("/".join(name.parts[:2]), {})[name.as_posix()] = _read(case)
    return found


MINIATURES = _by_rule()
"""The files of each project by its name, in one group for each rule's folder."""
each_group = pytest.mark.parametrize("projects", MINIATURES.values(), ids=MINIATURES)


def check(files):
    return check_files(files, jobs=1, no_cache=True)
