"""The examples on each rule's page behave as the page says."""

import re

import pytest
from projects import check_project

from tensortune.checker.rules.registry import RULES
from tensortune.core.results.check import Level

# Defines the names that the examples take for granted.
PREAMBLE = """\
import numpy as np
import tensorflow as tf
import torch

pattern = "images/*.jpg"
pixels = np.zeros((1000, 28, 28), "uint8")
batches = tf.data.Dataset.from_tensor_slices(pixels).batch(32)
model = tf.keras.Sequential([tf.keras.layers.Dense(10)])
learning_rate = tf.Variable(0.1)
rates = np.linspace(0.1, 0.001, 100)
optimizer = tf.keras.optimizers.SGD()
network = torch.nn.Linear(784, 10)
criterion = torch.nn.CrossEntropyLoss()
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*examples))

"""

# The examples of these two need a placeholder, and a move out of a function.
WITH_SAFE_FIX = [r for r in RULES if "**Safe:**" in r.page and r.code not in ("TT101", "TT301")]
every_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)


def check_example(rule, heading, root):
    [example] = re.findall(rf"^## {heading}\n+```python\n(.*?)^```", rule.page, re.M | re.S)
    requirements = "tensorflow==2.4.0" if rule.code == "TT205" else ""
    return check_project(root, {"example.py": PREAMBLE + example, "requirements.txt": requirements})


def findings_of_example(rule, heading, root):
    """Return the codes of all warnings; for a rule that never warns, also of its own notes."""
    only_notes = "**Warning:**" not in rule.page
    return [
        finding.code
        for finding in check_example(rule, heading, root)
        if finding.level is Level.WARNING
        or (only_notes and finding.level is Level.NOTE and finding.code == rule.code)
    ]


@every_rule
def test_slow_example_is_reported(rule, tmp_path):
    assert findings_of_example(rule, "Slow", tmp_path) == [rule.code]


@pytest.mark.parametrize("rule", WITH_SAFE_FIX, ids=lambda rule: rule.code)
def test_slow_example_gets_its_safe_fix(rule, tmp_path):
    fixes = [f.fix for f in check_example(rule, "Slow", tmp_path) if f.code == rule.code and f.fix]
    assert [fix.safety for fix in fixes] == ["safe"]


@every_rule
def test_fast_example_is_not_reported(rule, tmp_path):
    assert findings_of_example(rule, "Fast", tmp_path) == []
