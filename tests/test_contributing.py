"""The rule and the runtime in CONTRIBUTING.md work as they stand, with no source file edited."""

import json
import re
import shutil

import pytest
from driver_passes import unary
from harness import ROOT, run_process, write
from markdown_it import MarkdownIt


@pytest.fixture
def command(folder):
    """Runs tensortune from a copy of the source, to which the guide's files are added."""
    blocks = MarkdownIt().parse((ROOT / "CONTRIBUTING.md").read_text("utf-8"))
    named = [re.match(r"# (\S+\.py)\n", each.content) for each in blocks if each.type == "fence"]
    files = {found[1]: found.string for found in named if found}
    assert not [name for name in files if (ROOT / name).exists()]
    shutil.copytree(ROOT / "src", "src")
    write(files)
    return lambda *arguments: run_process(*arguments, env={"PYTHONPATH": str(folder / "src")})


def test_the_rule_gives_what_its_test_expects(command):
    done = command("check", "tests", "--level", "all", "--format", "json")
    found = [(f["code"], f["line"], f["level"]) for f in json.loads(done.stdout)["findings"]]
    assert found == [("TT901", 6, "warning"), ("TT901", 14, "dismissed")]


@pytest.mark.framework
def test_the_runtime_gets_a_verified_result(command):
    flags = "-o out --target reference --batch-size 1 --format json".split()
    report = json.loads(command("optimize", unary("a.onnx"), *flags).stdout)
    chosen = report["candidates"][report["chosen"]]
    assert (chosen["target"], chosen["status"]) == ("reference", "verified")
