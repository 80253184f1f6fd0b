"""The docs say what the code does."""

import re
import runpy
import shlex
import tomllib
from itertools import pairwise

import click
import pytest
from harness import ROOT, invoke
from markdown_it import MarkdownIt

from tensortune.cli.check import check
from tensortune.cli.graph import graph
from tensortune.cli.main import main
from tensortune.cli.optimize import optimize
from tensortune.cli.rule import all_rules
from tensortune.cli.run import run

DOCUMENTS = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def test_rule_pages_are_current():
    """If this fails, run tools/write_rule_pages.py."""
    pages = runpy.run_path(str(ROOT / "tools" / "write_rule_pages.py"))["pages"]()
    assert pages == {p.name: p.read_text("utf-8") for p in (ROOT / "docs" / "rules").iterdir()}


@pytest.mark.parametrize("command", [check, run, graph, optimize], ids=lambda command: command.name)
def test_every_flag_is_documented(command):
    manual = (ROOT / "docs" / "reference" / f"{command.name}.md").read_text("utf-8")
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert flags
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(document):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", document.read_text("utf-8"))
    assert [target for target in targets if not (document.parent / target).exists()] == []


def anchors(document):
    """Of its headings, as GitHub spells them."""
    tokens = MarkdownIt().parse(document.read_text("utf-8"))
    titles = [text.content for tag, text in pairwise(tokens) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: str(path.relative_to(ROOT)))
def test_anchors_lead_to_a_heading(document):
    links = re.findall(r"\]\(([^)#:]*)#([^)]*)\)", document.read_text("utf-8"))
    assert [
        (page, anchor)
        for page, anchor in links
        if anchor not in anchors(document.parent / (page or document.name))
    ] == []


def test_documented_commands_parse():
    text = "\n".join(document.read_text("utf-8") for document in DOCUMENTS)
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    lines = re.findall(r"^tensortune (.*)", blocks, re.MULTILINE)
    assert lines
    parent = click.Context(main, **main.context_settings)  # A command keeps its first help option.
    for name, *arguments in (shlex.split(line, comments=True) for line in lines):
        command = main.commands[name]
        # The parser alone raises on an unknown option, and needs no path to exist.
        command.make_parser(click.Context(command, parent, **command.context_settings)).parse_args(
            arguments
        )


def test_help_cuts_no_command_short():
    words = " ".join(invoke("--help").output.split())
    for name, command in main.commands.items():
        assert f"{name} {' '.join(command.help.split()).partition('. ')[0]}" in words


def test_every_extra_is_documented():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    table = (ROOT / "docs" / "install.md").read_text("utf-8").split("## ")[1]
    cells = "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", cells)) == set(project["optional-dependencies"])


def test_readme_shows_a_real_finding(monkeypatch):
    monkeypatch.chdir(ROOT)
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    assert invoke("check", "examples/digits", "--no-cache").stdout.startswith(shown)


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    listed = {ROOT / page for page in re.findall(r"\]\((docs/[\w/-]+\.md)\)", readme)}
    assert listed == set((ROOT / "docs").rglob("*.md"))


def test_the_guide_shows_real_findings(monkeypatch):
    monkeypatch.chdir(ROOT)
    guide = (ROOT / "docs" / "guides" / "check.md").read_text("utf-8")
    shown = "".join(re.findall(r"```text\n(.*?)```", guide, re.DOTALL)).splitlines()
    report = invoke("check", "examples/digits", "--level", "all", "--format", "concise").stdout
    assert shown and set(shown) <= set(report.splitlines())


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_files_that_a_contributor_is_sent_to_exist(name):
    text = (ROOT / name).read_text("utf-8")
    named = set(re.findall(r"`([\w/]+(?:/|\.py|\.json))`", text))
    folders = ("src", "tests", "tools", "benchmarks")
    paths = [path for folder in folders for path in (ROOT / folder, *(ROOT / folder).rglob("*"))]
    known = [path.as_posix() + ("/" if path.is_dir() else "") for path in paths]
    missing = {each for each in named if not any(path.endswith(f"/{each}") for path in known)}
    assert missing == set()


def test_readme_lists_every_rule():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert re.findall(r"^\| \[(TT\d+)\]", readme, re.MULTILINE) == [
        rule.code for rule in all_rules()
    ]
