"""Run each fixture on real TensorFlow, before and after its fix."""

import pytest
from fix_oracle import output_of, run
from fix_programs import MAIN, Copy, fixtures

pytestmark = pytest.mark.framework


def assert_cured(copy, files):
    assert copy.safeties() == []
    before, after = run(files), run(copy.files)
    assert (before.error, after.error) == (None, None)
    assert before.output
    assert after.output == before.output
    if before.waste(copy.code) is not None:
        assert after.waste(copy.code) < before.waste(copy.code)


@pytest.mark.parametrize(("code", "files"), fixtures("safe"))
def test_safe_fix_keeps_the_results_and_ends_the_waste(tmp_path, code, files):
    copy = Copy(tmp_path, files, code)
    assert set(copy.safeties()) - {None} == {"safe"}  # A fix may open the way for another.
    assert copy.fix()
    assert_cured(copy, files)


@pytest.mark.parametrize(("code", "files"), fixtures("unsafe"))
def test_unsafe_fix_works_in_the_ordinary_case(tmp_path, code, files):
    copy = Copy(tmp_path, files, code)
    assert copy.fix(unsafe=True)
    assert_cured(copy, files)


@pytest.mark.parametrize(("code", "files"), fixtures("traps"))
def test_trap_runs_and_no_fix_gets_past_it_unharmed(tmp_path, code, files):
    """A fixture that survives its unsafe fix is no trap, and would test nothing."""
    before = output_of(files)
    copy = Copy(tmp_path, files, code)
    if copy.fix(unsafe=True):
        after = run(copy.files)
        assert after.error is None
        assert after.output != before


@pytest.mark.parametrize(("code", "files"), fixtures("unforeseen"))
def test_unforeseen_error_is_still_one(tmp_path, code, files):
    """Once such a program gets no fix, it belongs among the traps."""
    assert output_of(files)
    copy = Copy(tmp_path, files, code)
    assert copy.fix(unsafe=True)
    assert run(copy.files).error


@pytest.mark.filterwarnings("ignore:The `deterministic` argument has no effect")
@pytest.mark.parametrize(("code", "files"), fixtures("latent"))
def test_latent_trap_runs_also_after_its_unsafe_fix(tmp_path, code, files):
    assert output_of(files)
    copy = Copy(tmp_path, files, code)
    if copy.fix(unsafe=True):
        assert output_of(copy.files)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tf.ones(2)", "tf.ones(2) + 1e-4"),
        ("tf.ones(2)", "tf.ones((1, 2))"),
        ("tf.ones(2)", "tf.ones(2, tf.float64)"),
        ("tf.ones(2)", "tf.ones(2).numpy()"),
        ("tf.ones((1, 1))", "tf.ragged.constant([[1.0]])"),
        ("{'a': [tf.constant('x')]}", "{'a': [tf.constant('y')]}"),
        ("0.1", "float(tf.constant(0.1))"),
    ],
)
def test_oracle_tells_results_apart(first, second):
    program = "import tensorflow as tf\nprint({})\n".format
    outputs = [output_of({MAIN: program(value)}) for value in (first, first, second)]
    assert outputs[0] == outputs[1] != outputs[2]


def test_oracle_leaves_autograph_on():
    lines = ["import tensorflow as tf", "sign = tf.function(lambda x: 1 if x > 0 else -1)"]
    program = "\n".join([*lines, "print(int(sign(tf.constant(-3))))\n"])
    assert output_of({MAIN: program}) == [["-1"]]
