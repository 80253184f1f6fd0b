"""Where the usual edit would change results, no safe fix is offered.

`framework/test_fix_oracle.py` and `framework/test_fix_swaps.py` show that the traps are real.
"""

import fix_swap_table as table
import pytest
from fix_programs import Copy, fixtures

KEPT_IN_PLACE = [*table.DIFFERENT, *table.DIFFERENT_ON_SOME_MACHINES, *table.SAME_VALUES_BUT_WRONG]


def assert_left_alone(copy, files):
    safeties = copy.safeties("all")
    # TT101 says nothing about an op whose inputs change. The others at least dismiss the case.
    assert safeties or copy.code == "TT101"
    assert "safe" not in safeties
    assert copy.fix() == 0
    assert copy.files == files


@pytest.mark.parametrize(
    ("code", "files"),
    [
        each
        for group in ("traps", "latent", "unforeseen", "adversarial")
        for each in fixtures(group)
    ],
)
def test_trap_gets_no_safe_fix(tmp_path, code, files):
    assert_left_alone(Copy(tmp_path, files, code), files)


@pytest.mark.parametrize("pipeline", KEPT_IN_PLACE, ids=lambda pipeline: pipeline.label)
def test_map_that_differs_on_a_batch_gets_no_safe_fix(tmp_path, pipeline):
    assert_left_alone(Copy(tmp_path, pipeline.files(), "TT201"), pipeline.files())


@pytest.mark.parametrize(("code", "files"), fixtures("unsafe"))
def test_unsafe_fix_waits_to_be_asked_for_and_says_what_to_check(tmp_path, code, files):
    copy = Copy(tmp_path, files, code)
    assert_left_alone(copy, files)
    [finding] = copy.check().findings
    assert "Check that" in finding.fix.message


@pytest.mark.parametrize(
    ("source", "safety"),
    [
        ("slices((cifar / 255.0, y))", "safe"),
        ("slices((mnist[..., None], y))", "safe"),
        ("slices((np.zeros((9, 4, 4, 3)), y))", "safe"),
        ("slices((mnist, y))", "unsafe"),
        ("slices((y, cifar))", "unsafe"),
        ("slices((cifar[0], y))", "unsafe"),
        ("slices((cifar[..., None], y))", None),
        ("slices((cifar.reshape(*shape, 3), y))", "unsafe"),
        ("slices((cifar, y)).batch(2)", None),
        ("tf.keras.utils.image_dataset_from_directory('photos')", None),
        ("tfds.load('cifar10', split='train', as_supervised=True)", "unsafe"),
        ("tfds.load('cats_vs_dogs', split='train', as_supervised=True)", None),
        ("Dataset.from_generator(photos, output_signature=specs)", None),
    ],
)
def test_resize_is_safe_only_on_single_images(tmp_path, source, safety):
    program = f"""{table.HEAD}
import tensorflow_datasets as tfds
(cifar, y), _ = tf.keras.datasets.cifar10.load_data()
(mnist, _), _ = tf.keras.datasets.mnist.load_data()
dataset = {source.replace("slices", "Dataset.from_tensor_slices")}
dataset.map(lambda x, y: (tf.image.resize(x, (8, 8)), y)).batch(4)
"""
    assert Copy(tmp_path, {"main.py": program}, "TT201").safeties() == [safety]


def test_traced_lambda_gets_no_fix(tmp_path):
    source = "import torch\ntorch.jit.trace(lambda x: x if x.any() else -x, torch.ones(3))\n"
    [finding] = Copy(tmp_path, {"main.py": source}, "TT501").check().findings
    assert finding.fix is None


@pytest.mark.parametrize(("backend", "is_fixed"), [("numpy", True), ("tensorflow", False)])
def test_torch_is_imported_only_where_it_is_the_one_backend(tmp_path, backend, is_fixed):
    files = {
        "shared.py": "def predict(net, batches):\n    for x in batches:\n        print(net(x))\n",
        "other.py": f"import {backend}\nimport shared\n",
        "main.py": "import torch\nfrom shared import predict\n"
        "predict(torch.nn.Linear(4, 2).eval(), [torch.ones(4)] * 8)\n",
    }
    [finding] = Copy(tmp_path, files, "TT507").check().findings
    assert bool(finding.fix) == is_fixed
