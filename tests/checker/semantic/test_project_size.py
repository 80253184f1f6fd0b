"""Unrelated code changes no finding and no fix, however much of it there is."""

import pytest
from miniatures import check, each_group

from tensortune.checker.engine import loader

PADDING = "unrelated_code.py"
COMMON_NAMES = """
    run step train fit evaluate predict call forward build update main load save model net loss
    total optimizer session sess dataset data batch config name value losses history
    """.split()


def _padding():
    """Return 2,000 functions. Each common name is read in over 200 of them, and stored in 30."""
    reads = ", ".join(f"os.{name}" for name in COMMON_NAMES)
    stores = " = ".join(f"own.{name}" for name in COMMON_NAMES)
    return "".join(
        [
            "import os\nclass Unrelated:\n    pass\n",
            *(f"def reader_{n}():\n    return {reads}\n" for n in range(210)),
            *(f"def writer_{n}():\n    own = Unrelated()\n    {stores} = 0\n" for n in range(30)),
            *(f"class Heir{n}(Unrelated):\n    pass\n" for n in range(30)),
            *(f"def other_{n}(value):\n    return value\n" for n in range(1760)),
        ]
    )


TEXT = _padding()


@pytest.fixture(autouse=True)
def _padding_is_lowered_once(monkeypatch, known={}):  # noqa: B006
    def load_file(path, draft, real=loader._load_file):
        if path.name != PADDING:
            return real(path, draft)
        if not known:
            known[PADDING] = real(path, draft)
        return known[PADDING]

    monkeypatch.setattr(loader, "_load_file", load_file)


def padded(files):
    """A file in the same folder belongs to the same connected part."""
    folder, slash, _ = min(name for name in files if name.endswith(".py")).rpartition("/")
    return {**files, f"{folder}{slash}{PADDING}": TEXT}


@each_group
def test_miniature_projects_beside_unrelated_functions(projects):
    differing = []
    for name, files in projects.items():
        alone, beside = check(files), check(padded(files))
        assert not (beside.skipped or beside.limits), name
        differing += [name] * (alone.findings != beside.findings)
    assert differing == []


def test_loop_that_names_neither_eval_nor_backward():
    source = """
import torch
def validate(model, loader):
    total = 0
    for x, y in loader:
        total += torch.nn.functional.mse_loss(model(x), y)
    return total.item()
model = torch.nn.Linear(3, 1)
model.eval()
print(validate(model, torch.utils.data.DataLoader([(torch.ones(3), torch.ones(1))] * 1000)))
"""
    findings = check(padded({"main.py": source})).findings
    assert ("TT505", "warning", 6) in [(each.code, each.level, each.line) for each in findings]
