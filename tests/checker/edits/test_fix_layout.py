"""What fixes write: each case is the code before and after, under one preamble."""

from pathlib import Path
from textwrap import dedent

import pytest
from harness import write

import tensortune

pytestmark = pytest.mark.usefixtures("folder")

PREAMBLE = """\
import tensorflow as tf
rows = tf.data.Dataset.range(100)
files = tf.data.Dataset.list_files("*.jpg")
a = tf.ones([2, 2])
def double(x): return x * 2
def load(path): return tf.io.decode_jpeg(tf.io.read_file(path))
"""
TUNE = "num_parallel_calls=tf.data.experimental.AUTOTUNE"

MOVED_MAPS = {
    "chain": (
        "d = rows.map(double).shuffle(9).batch(4)",
        "d = rows.shuffle(9).batch(4).map(double)",
    ),
    "two maps keep their order": (
        "d = rows.map(double).take(9).map(tf.square).batch(4).prefetch(1)",
        "d = rows.take(9).batch(4).map(double).map(tf.square).prefetch(1)",
    ),
    "a step to a line": (
        """
        d = (
            rows
            .map(double)  # Twice.
            .batch(4)  # In fours.
        )""",
        """
        d = (
            rows
            .batch(4)  # In fours.
            .map(double)  # Twice.
        )""",
    ),
    "bracket on the last line": (
        """
        d = (rows
             .map(double)  # Twice.
             .batch(4))""",
        """
        d = (rows
             .batch(4)
             .map(double))  # Twice.""",
    ),
    "two comments for one line": (
        """
        d = (rows
             .map(double)  # Twice.
             .batch(4))  # In fours.""",
        """
        d = (rows
             # Twice.
             .batch(4)
             .map(double))  # In fours.""",
    ),
    "backslashes": (
        "d = rows \\\n    .map(double) \\\n    .batch(4)",
        "d = rows \\\n    .batch(4) \\\n    .map(double)",
    ),
    "dots at the ends of lines": (
        "d = (rows.\n     map(double).\n     batch(4))",
        "d = (rows.\n     batch(4).\n     map(double))",
    ),
    "statements with their comments": (
        """
        # Twice.
        rows = rows.map(double)  # Cheap.
        # In fours.
        rows = rows.batch(4)
        print(list(rows))""",
        """
        # In fours.
        rows = rows.batch(4)
        # Twice.
        rows = rows.map(double)  # Cheap.
        print(list(rows))""",
    ),
    "a comment on the whole pipeline stays": (
        "# The pipeline.\nrows = rows.map(double)\nrows = rows.batch(4)",
        "# The pipeline.\nrows = rows.batch(4)\nrows = rows.map(double)",
    ),
    "final semicolons": (
        "rows = rows.map(double);  # Twice.\nrows = rows.batch(4);",
        "rows = rows.batch(4).map(double);  # Twice.",
    ),
    "first on a line": (
        "if a is not None:\n    rows = rows.map(double); rows = rows.batch(4)",
        "if a is not None:\n    rows = rows.batch(4).map(double)",
    ),
    "later on a line": (
        "n = 4; rows = rows.map(double); rows = rows.map(tf.square)\nrows = rows.batch(n)",
        "n = 4\nrows = rows.batch(n).map(double).map(tf.square)",
    ),
    "two maps fill a line": (
        "n = 4\nrows = rows.map(double); rows = rows.map(tf.square)\nrows = rows.batch(4)",
        "n = 4\n\nrows = rows.batch(4).map(double).map(tf.square)",
    ),
    "other names": (
        "twice = rows.map(double)\nd = twice.batch(4)",
        "twice = rows\nd = twice.batch(4).map(double)",
    ),
    "past a branch into a return": (
        """
        def f(train):
            d = rows.map(double)
            if train:
                d = d.shuffle(9)
            return d.batch(4)""",
        """
        def f(train):
            d = rows
            if train:
                d = d.shuffle(9)
            return d.batch(4).map(double)""",
    ),
    "after other text on the line": (
        "说明 = '数据😀'; d = rows.map(double).batch(4)",
        "说明 = '数据😀'; d = rows.batch(4).map(double)",
    ),
}
ADDED_ARGUMENTS = {
    "one line": ("files.map(load)", f"files.map(load, {TUNE})"),
    "brackets of its own": ("files.map((load))", f"files.map((load), {TUNE})"),
    "given as None": ("files.map(load, num_parallel_calls=None)", f"files.map(load, {TUNE})"),
    "final comma": (
        "files.map(\n    load,  # Slow.\n)",
        f"files.map(\n    load,  # Slow.\n    {TUNE},\n)",
    ),
    "comment": ("files.map(\n    load  # Slow.\n)", f"files.map(\n    load, {TUNE}  # Slow.\n)"),
    "the file's own constant": (
        "AUTO = tf.data.AUTOTUNE\nfiles.map(load)",
        "AUTO = tf.data.AUTOTUNE\nfiles.map(load, num_parallel_calls=AUTO)",
    ),
    "a constant that comes too late": (
        "files.map(load)\nAUTO = tf.data.AUTOTUNE",
        f"files.map(load, {TUNE})\nAUTO = tf.data.AUTOTUNE",
    ),
}
HOISTS = {
    "statement": (
        """
        # Ten steps.
        for i in range(10):
            b = tf.matmul(a, a)  # Squared.
            print(b * i)""",
        """
        b = tf.matmul(a, a)  # Squared.
        # Ten steps.
        for i in range(10):
            print(b * i)""",
    ),
    "expressions get names that are free": (
        """
        exp_result = 0
        for i in range(10):
            print(tf.exp(a) * i, tf.exp(a + 1))""",
        """
        exp_result = 0
        exp_result_2 = tf.exp(a)
        exp_result_3 = tf.exp(a + 1)
        for i in range(10):
            print(exp_result_2 * i, exp_result_3)""",
    ),
    "out of both loops": (
        """
        for i in range(10):
        \tfor j in range(10):
        \t\tprint(tf.exp(a) * j)""",
        """
        exp_result = tf.exp(a)
        for i in range(10):
        \tfor j in range(10):
        \t\tprint(exp_result * j)""",
    ),
    "no block is left empty": (
        "for i in range(10):\n    b = tf.exp(a)",
        "exp_result = tf.exp(a)\nfor i in range(10):\n    b = exp_result",
    ),
    "comprehension": (
        "b = [tf.exp(a) * i for i in range(10)]",
        "exp_result = tf.exp(a)\nb = [exp_result * i for i in range(10)]",
    ),
    "definition with a string": (
        '''
        for i in range(10):
            @tf.function
            def f(x):
                """Says
                hello."""
                tf.print("""one
                two""")
            f(a)''',
        '''
        @tf.function
        def f(x):
            """Says
            hello."""
            tf.print("""one
                two""")

        for i in range(10):
            f(a)''',
    ),
    "wrapping call": (
        "for i in range(10):\n    tf.function(double)(a)",
        "compiled_double = tf.function(double)\nfor i in range(10):\n    compiled_double(a)",
    ),
    "tensor with the dtype of its partner": (
        "@tf.function\ndef f(x, n): return x * n\nfor i in range(10):\n    f(a, n=i)",
        "@tf.function\ndef f(x, n): return x * n\nfor i in range(10):\n"
        "    f(a, n=tf.constant(i, dtype=tf.float32))",
    ),
}
SAFE = MOVED_MAPS | ADDED_ARGUMENTS | HOISTS
UNSAFE = {
    "capture becomes a parameter, and a taken name changes": (
        """
        def scale(x):
            @tf.function
            def double():
                return x * 2

            return double()
        for i in range(10):
            scale(a * i)""",
        """
        @tf.function
        def scale_double(x):
            return x * 2


        def scale(x):
            return scale_double(x)
        for i in range(10):
            scale(a * i)""",
    ),
    "inside a container": (
        "@tf.function\ndef f(d): return d['n']\nfor i in range(10):\n    f({'n': i})",
        "@tf.function\ndef f(d): return d['n']\nfor i in range(10):\n    f({'n': tf.constant(i)})",
    ),
}


def fixed(text, files=None, **options):
    write({"a.py": text, **(files or {})})
    report = tensortune.check(".", fix=True, **options)
    assert (report.skipped, report.failures) == ((), ())
    assert tensortune.check(".", fix=True, **options).fixed == 0
    return Path("a.py").read_text("utf-8")


def whole(code):
    return PREAMBLE + dedent(code).lstrip("\n") + "\n"


@pytest.mark.parametrize(("before", "after"), SAFE.values(), ids=SAFE)
def test_safe_fix(before, after):
    assert fixed(whole(before)) == whole(after)


@pytest.mark.parametrize(("before", "after"), UNSAFE.values(), ids=UNSAFE)
def test_unsafe_fix_needs_its_flag(before, after):
    assert fixed(whole(before)) == whole(before)
    assert fixed(whole(before), unsafe_fixes=True) == whole(after)


READ = "{0}Dataset.list_files('*').map(lambda p: {1}read_file(p){2})\n"


@pytest.mark.parametrize(
    ("imports", "data", "io", "version", "spelling"),
    [
        ("import tensorflow as tf", "tf.data.", "tf.io.", "2.4", "tf.data.AUTOTUNE"),
        ("import tensorflow as tf", "tf.data.", "tf.io.", "2.3", "tf.data.experimental.AUTOTUNE"),
        ("import tensorflow as tf", "tf.data.", "tf.io.", "1.12", None),
        (
            "import tensorflow",
            "tensorflow.data.",
            "tensorflow.io.",
            "2.4",
            "tensorflow.data.AUTOTUNE",
        ),
        ("import tensorflow.compat.v1 as old", "old.data.", "old.", "2.4", "old.data.AUTOTUNE"),
        ("from tensorflow import data, io", "data.", "io.", "2.4", "data.AUTOTUNE"),
        ("from compat import tf", "tf.data.", "tf.io.", "2.4", "tf.data.AUTOTUNE"),
    ],
)
def test_autotune_is_spelt_for_the_version_and_import(imports, data, io, version, spelling):
    files = {"compat.py": "import tensorflow as tf\n"}
    argument = f", num_parallel_calls={spelling}" if spelling else ""
    after = fixed(f"{imports}\n" + READ.format(data, io, ""), files, tensorflow_version=version)
    assert after == f"{imports}\n" + READ.format(data, io, argument)


@pytest.mark.parametrize("other", ["", "if TYPE_CHECKING:\n    import tensorflow as tf\n"])
def test_tensorflow_is_imported_where_the_file_has_no_name_for_it(other):
    files = {"data.py": PREAMBLE}
    text = f"from data import files, load\n{other}files.map(load)\nfiles.take(9).map(load)\n"
    name = "tensorflow" if other else "tf"
    statement = "import tensorflow" + " as tf" * (not other)
    tuned = text.replace("map(load)", f"map(load, {TUNE.replace('tf', name)})")
    assert fixed(text, files) == tuned.replace("load\n", f"load\n{statement}\n", 1)


def test_two_fixes_add_lines_after_one_line():
    loop = "for i in range(12):\n    {}\n    d = rows.take(9)\n    d = d.{}\n    d = d.{}"
    steps = "map(double)", "batch(2)"
    before = loop.format("a = tf.concat([a, tf.fill([1, 2], 1.0 * i)], 0)", *steps)
    after = loop.format("a_parts.append(tf.fill([1, 2], 1.0 * i))", *reversed(steps))
    assert fixed(whole(before)) == whole(f"a_parts = [a]\n{after}\na = tf.concat(a_parts, 0)")


def test_only_shown_findings_are_fixed():
    text = whole("files.map(load)\nrows.map(double).batch(4)  # tensortune: ignore[TT201]")
    assert fixed(text, level="warning") == text


def test_suppressed_map_is_not_taken_along():
    code = "d = rows.map(double)\nd = d.map(tf.square)  # tensortune: ignore[TT201]\nd = d.batch(4)"
    assert fixed(whole(code)) == whole(code)


def test_changing_value_beside_a_spread_dictionary():
    code = (
        "step = tf.function(double)\nfor n in range(99):\n    step({'n': %s, **{'a': a, 'b': a}})"
    )
    assert fixed(whole(code % "n"), unsafe_fixes=True) == whole(code % "tf.constant(n)")
