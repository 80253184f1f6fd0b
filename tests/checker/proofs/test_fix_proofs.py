"""Programs whose proof must end, each beside one that differs in little and is proven."""

import pytest
from fix_programs import MAIN, Copy

RESET = """import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
def prepare():
    {}
def train():
    for i in range(100):
        prepare()
        y = tf.add(tf.constant(1.0), 2.0)
        print(session.run(y))
session = tf.Session()
train()
"""
MAP = """import tensorflow as tf
class Base:
    def scale(self, x):
        return x / 255.0
    def batches(self):
        rows = tf.reshape(tf.range(4000.0), [1000, 4])
        return tf.data.Dataset.from_tensor_slices(rows).map(self.scale).batch(32)
{}
print(list(Kind0().batches()))
"""
LOSS = """import torch
class Base:
    def __init__(self):
        self.model = torch.nn.Linear(3, 1)
    def end_epoch(self, total):
        print(float(total))
    def fit(self):
        total = 0
        for i in range(100):
            loss = self.model(torch.ones(4, 3)).pow(2).mean()
            loss.backward(retain_graph=True)
            total += loss
        self.end_epoch(total)
{}
Kind0().fit()
"""
TOTAL = """import torch
net, criterion = torch.nn.Linear(3, 1), torch.nn.MSELoss()
def train():
    total = 0
    for i in range(100):
        loss = criterion(net(torch.ones(4, 3)), torch.ones(4, 1))
        loss.backward(retain_graph=True)
        total += loss
    return total
"""


def is_safe(folder, code, files):
    return "safe" in Copy(folder, files, code).safeties()


def test_helper_that_resets_the_graph(tmp_path):
    assert is_safe(tmp_path, "TT101", {MAIN: RESET.format("print('next')")})
    assert not is_safe(tmp_path, "TT101", {MAIN: RESET.format("tf.reset_default_graph()")})


@pytest.mark.parametrize("count", [1, 9, 21, 100])
@pytest.mark.parametrize(
    ("code", "program", "method", "harmless", "harmful"),
    [
        ("TT201", MAP, "scale(self, x)", "return x / 2", "return x / tf.reduce_max(x)"),
        ("TT505", LOSS, "end_epoch(self, total)", "print(total.item())", "total.backward()"),
    ],
    ids=["map", "loss"],
)
def test_any_number_of_overrides(tmp_path, count, code, program, method, harmless, harmful):
    for body in (harmless, harmful):
        kinds = (f"class Kind{n}(Base):\n    def {method}:\n        {body}" for n in range(count))
        files = {MAIN: program.format("\n".join(kinds))}
        assert is_safe(tmp_path, code, files) == (body is harmless)


@pytest.mark.parametrize(
    ("other_files", "is_proven"),
    [
        ({}, True),
        ({"report.py": "import main\nprint(main.train().item())"}, True),
        ({"report.py": "import main\nmain.train().backward()"}, False),
        ({"test_main.py": "import main, pytest\ndef test():\n    main.train().backward()"}, False),
        ({"__init__.py": ""}, False),
    ],
    ids=["script", "importer", "importer that trains", "unit test", "package"],
)
def test_every_user_of_a_file_counts(tmp_path, other_files, is_proven):
    files = {MAIN: TOTAL + "print(train().item())\n", **other_files}
    assert is_safe(tmp_path, "TT505", files) == is_proven


@pytest.mark.parametrize(
    ("line", "is_proven"),
    [
        ("import json, matplotlib.pyplot as plt; plt.plot(json.loads('[1]'))", True),
        ("import some_trainer", False),
        ("net.load_state_dict(torch.load('net.pt')['weights'])", True),
        ("torch.load('net.pt').fine_tune()", False),
        ("torch.nn.modules.module.register_module_forward_hook(print)", False),
        ("switch = [torch.set_default_dtype]; list(map(switch[0], [torch.float64]))", False),
        ("print(globals())", False),
        ("import sys; sys.modules['__main__']", False),
        ("train.__globals__", False),
        ("torch.Tensor.detach = None", False),
    ],
)
def test_what_may_change_the_rules_ends_every_proof(tmp_path, line, is_proven):
    files = {MAIN: f"{TOTAL}{line}\nprint(train().item())\n"}
    assert is_safe(tmp_path, "TT505", files) == is_proven


def test_message_shows_where_the_proof_ended(tmp_path):
    files = {MAIN: TOTAL + "print(sorted([train()]))\n"}
    [finding] = Copy(tmp_path, files, "TT505").check().findings
    assert finding.fix.message.endswith("(the proof ends at `sorted([train()])`).")
