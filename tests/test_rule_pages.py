"""The examples on each rule's page behave as the page says."""

import re

import pytest
from projects import check_project

from tensortune.checker.rules import RULES
from tensortune.core.findings import Level

# Defines the names that the examples take for granted.
PREAMBLE = """\
import numpy as np
import tensorflow as tf

pattern = "images/*.jpg"
pixels = np.zeros((1000, 28, 28), "uint8")
batches = tf.data.Dataset.from_tensor_slices(pixels).batch(32)
model = tf.keras.Sequential([tf.keras.layers.Dense(10)])
learning_rate = tf.Variable(0.1)
rates = np.linspace(0.1, 0.001, 100)

"""

every_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)


def warnings_of_example(rule, heading, root):
    [example] = re.findall(rf"^## {heading}\n+```python\n(.*?)^```", rule.page, re.M | re.S)
    findings = check_project(root, {"example.py": PREAMBLE + example})
    return [finding.code for finding in findings if finding.level is Level.WARNING]


@every_rule
def test_slow_example_warns(rule, tmp_path):
    assert warnings_of_example(rule, "Slow", tmp_path) == [rule.code]


@every_rule
def test_fast_example_does_not_warn(rule, tmp_path):
    assert warnings_of_example(rule, "Fast", tmp_path) == []
