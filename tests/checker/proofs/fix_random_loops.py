"""Random programs whose loops repeat ops, definitions or traces."""

from textwrap import indent

from fix_random_pipelines import mostly

EAGER = "import operator\nimport numpy as np\nimport tensorflow as tf\n"
GRAPH = "import numpy as np\nimport tensorflow.compat.v1 as tf\ntf.disable_eager_execution()\n"
CONFIG = "class Config:\n    def __init__(self):\n        self.value = {}\n"
LOOPS = [
    "for i in range(5):\n{}",
    "for i, _ in enumerate('abcde'):\n{}",
    "i = 0\nwhile i < 5:\n    i += 1\n{}",
    "for _ in range(2):\n  for i in range(5):\n{}",
]
ODD_LOOPS = ["for i in range(int('0')):\n{}", "for i in range(6):\n    if i < 9: continue\n{}"]
PURE_OPS = ["tf.square({})", "tf.matmul({0}, {0})", "tf.reduce_sum(tf.tanh({}), axis=0)"]
OTHER_OPS = ["tf.random.shuffle({})", "tf.nn.dropout({}, 0.5)", "tf.multiply({}, i)"]
MATRIX = "[[1.0, 2.0], [3.0, 4.0]]"


def _program(rng, head, setup, body, ending):
    loop = mostly(rng, LOOPS, ODD_LOOPS, odds=9).format(indent("\n".join(body), "    "))
    text = "\n".join([*setup, loop, ending]) + "\n"
    return head + (f"def main():\n{indent(text, '    ')}main()\n" if rng.random() < 0.5 else text)


def _with_change(rng, lines, changes):
    """Put a statement that changes something before or after the others, or leave it out."""
    change = mostly(rng, ["pass"], changes, odds=1)
    return rng.choice([[*lines, change], [change, *lines]])


def eager_loops(rng):
    setup = [
        "tf.random.set_seed(1)",
        f"tensor = tf.constant({MATRIX})",
        f"array = np.array({MATRIX}, np.float32)",
        f"variable = tf.Variable({MATRIX})",
        "config = Config()",
        "updates = [getattr(variable, name) for name in dir(variable) if name == 'assign_add']",
        "total = 0.0",
    ]
    given = mostly(rng, ["tensor", "array", "config.value", "(tensor + 1)"], ["variable"], odds=2)
    op = mostly(rng, PURE_OPS, OTHER_OPS).format(given)
    uses = ["print({})", "result = {}\nprint(i, result)", "total += {} * i", "print([{} + i])"]
    guarded = [
        "if i % 2:\n    print({})",
        "with tf.GradientTape() as tape:\n    tape.watch(tensor)\n    result = {}\n"
        "print(tape.gradient(result, [tensor, variable]))",
        "tensor = tensor + tf.reduce_mean({})",
    ]
    changes = ["variable.assign_add(tensor)", "array[0] += 1", "tensor *= 2", "config.value += 1"]
    changes += ["any(map(operator.setitem, [array], [0], [i]))", "updates[0](tensor)"]
    body = _with_change(rng, [mostly(rng, uses, guarded, odds=3).format(op)], changes)
    head = EAGER + CONFIG.format(f"tf.constant({MATRIX})")
    return _program(rng, head, setup, body, "print(total, tensor, variable)")


def session_loops(rng):
    setup = [
        f"tensor = tf.constant({MATRIX})",
        f"array = np.array({MATRIX}, np.float32)",
        f"variable = tf.Variable({MATRIX}, use_resource={rng.random() < 0.5})",
        "fed = tf.placeholder(tf.float32, [2, 2])",
        "grow = tf.assign_add(variable, tensor)",
        "session = tf.Session()",
        "session.run(variable.initializer)",
    ]
    given = rng.choice(["tensor", "array", "variable", "fed"])
    updates = ["tf.assign_add(variable, {})", "variable.assign({})"]
    seeded = ["tf.nn.dropout({}, rate=0.5, seed=1)", "tf.multiply({}, i)"]
    op = mostly(rng, PURE_OPS + updates, seeded, odds=3).format(given)
    run = "print(session.run({}, {{fed: np.full([2, 2], i)}}))"
    uses = [run, run.replace("{}", "[{}, tensor]"), "op = {}\n" + run.replace("{}", "op")]
    depending = "with tf.control_dependencies([grow]):\n    op = {}\n" + run.replace("{}", "op")
    # Whether an op reads a variable before or after a dependency's update is left to chance.
    odd = [depending] if "variable" not in op else uses
    changes = ["session.run(grow)", "array[0] += 1", "tensor = tensor * 2"]
    body = _with_change(rng, [mostly(rng, uses, odd).format(op)], changes)
    return _program(rng, GRAPH, setup, body, "print(session.run(variable))\nsession.close()")


CAPTURES = [
    "tf.random.set_seed(1)",
    "rate = 0.5",
    "rates = [0.5]",
    "config = Config()",
    "variable = tf.Variable(0.5)",
]
STEADY_TERMS = ["2", "rate", "config.value", "variable", "variable.assign_add(1.0)"]
OTHER_TERMS = ["rates[-1]", "np.random.rand()", "tf.random.uniform([])", "(print('traced') or 1)"]
CAPTURE_CHANGES = ["rate /= 2", "rates.append(i)", "config.value += 1", "variable.assign_add(1.0)"]


def definitions_in_loops(rng):
    term = mostly(rng, STEADY_TERMS, [*OTHER_TERMS, "i"], odds=2)
    definition = f"def scale(x):\n    return x * {term}"
    call = "print({}(" + rng.choice(["tf.ones(2) * i", "np.ones(2, 'f')"]) + "))"
    setup, lines = rng.choice(
        [
            ([], ["@tf.function", definition, call.format("scale")]),
            ([], [definition, call.format("tf.function(scale)")]),
            ([], [call.format(f"tf.function(lambda x: x * {term})")]),
            ([definition], ["compiled = tf.function(scale)", call.format("compiled")]),
        ]
    )
    body = _with_change(rng, lines, CAPTURE_CHANGES)
    return _program(rng, EAGER + CONFIG.format(0.5), CAPTURES + setup, body, "print(variable)")


def varying_arguments(rng):
    floats = ["tf.ones(2)", "tf.constant([0.1, 0.7], tf.float64)", "np.ones(2)"]
    batch = mostly(rng, floats, ["tf.constant([1, 2])", "np.array([1, 2])"], odds=3)
    whole = ["i", "i * 1000 + 1", "-i"]
    argument = rng.choice(whole + ["i / 7", "0.9**i"] * (batch in floats))
    plain = ["x * a", "a - x", "x < a", "x", "x + tf.cast(a, x.dtype)", "tf.cast(a, tf.float32)"]
    odd = [
        "x * (a * 3)",
        "tf.constant(str(a))",
        "x * isinstance(a, int).real",
        "x if a > 2 else -x",
    ]
    term = mostly(rng, STEADY_TERMS, OTHER_TERMS)
    result = f"{mostly(rng, plain, odd, odds=3)}, tf.ones([]) * {term}"
    setup = [*CAPTURES, f"@tf.function\ndef step(x, a):\n    return {result}"]
    call = f"print(step({batch}, {rng.choice(['', 'a='])}{argument}))"
    body = _with_change(rng, [call], CAPTURE_CHANGES)
    return _program(rng, EAGER + CONFIG.format(0.5), setup, body, "print(variable)")
