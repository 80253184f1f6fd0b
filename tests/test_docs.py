"""The docs say what the code does."""

import re
import runpy

import pytest
from harness import ROOT

from tensortune.cli.check import check
from tensortune.cli.graph import graph
from tensortune.cli.optimize import optimize
from tensortune.cli.rule import all_rules
from tensortune.cli.run import run

DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_rule_pages_are_current():
    """If this fails, run tools/write_rule_pages.py."""
    pages = runpy.run_path(str(ROOT / "tools" / "write_rule_pages.py"))["pages"]()
    assert pages == {p.name: p.read_text("utf-8") for p in (ROOT / "docs" / "rules").iterdir()}


@pytest.mark.parametrize("command", [check, run, graph, optimize], ids=lambda command: command.name)
def test_every_flag_is_documented(command):
    manual = (ROOT / "docs" / f"{command.name}.md").read_text("utf-8")
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert flags
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.name)
def test_links_lead_somewhere(document):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", document.read_text("utf-8"))
    assert [target for target in targets if not (document.parent / target).exists()] == []


def test_readme_lists_every_rule():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert re.findall(r"^\| \[(TT\d+)\]", readme, re.MULTILINE) == [
        rule.code for rule in all_rules()
    ]
