"""Random programs that map a dataset and then batch it."""

from textwrap import indent

HEAD = """\
import numpy as np
import tensorflow as tf

Dataset = tf.data.Dataset
factor = 2.0
factors = [2.0]


class Config:
    def __init__(self):
        self.factor = 2.0


config = Config()


def grow():
    global factor
    factor += 1
"""
# Every axis is as long as a batch, so that a mixed-up axis gives wrong values and no error.
ROWS = "np.arange(36.0).reshape(12, 3) / 7"
SOURCES = {
    f"Dataset.from_tensor_slices({ROWS})": "lambda x: {}",
    f"Dataset.from_tensor_slices(({ROWS}).reshape(4, 3, 3))": "lambda x: {}",
    f"Dataset.from_tensor_slices(({ROWS}, np.arange(12.0)))": "lambda x, y: ({}, y)",
    f"Dataset.zip(Dataset.from_tensor_slices({ROWS}), Dataset.range(12))": "lambda x, y: ({}, y)",
    f"Dataset.from_tensor_slices(dict(x={ROWS}))": "lambda row: dict(x=(lambda x: {})(row['x']))",
}
ELEMENTWISE = [
    "({} * 2 + 1)",
    "({} * factor)",
    "({} - config.factor)",
    "tf.exp(-{})",
    "tf.maximum({}, 1)",
    "tf.nn.softmax({})",
    "tf.cumsum({}, axis=-1)",
    "tf.cast({} > 0.123, tf.float64)",
]
OTHERS = [
    "({} * factors[-1])",
    "({} - tf.reduce_mean(x))",
    "({} * [1.0, 2.0, 3.0])",
    "({} + x[0])",
    "{}[::-1]",
    "tf.nn.softmax({}, axis=0)",
    "tf.cumsum({})",
    "tf.transpose({})",
    "tf.math.l2_normalize({})",
    "tf.ones(3, tf.float64) * tf.cast(tf.size({}), tf.float64)",
]
PASSABLE = "shuffle(5,seed=1) repeat(2) take(10) skip(1) shard(2,1) prefetch(2)".split()
BLOCKING = ["cache()", "filter(lambda *parts: tf.reduce_sum(tf.nest.flatten(parts)[0]) > 5)"]
BATCHES = ["batch(3)", "batch(3, drop_remainder=True)", "batch(batch_size=2)"]
BYSTANDERS = [
    "# A remark.",
    "print('on the way')",
    "unrelated = 5",
    "print(len(factors))",
    "print({}.element_spec)",
    "print(list({}))",
    "spare = {}",
    "factor = 5.0",
    "grow()",
    "factors.append(5.0)",
    "config.factor = 5.0",
]


def mostly(rng, usual, rare, odds=5):
    return rng.choice(rng.choice([usual] * odds + [rare]))


def _map_step(rng, function):
    body = "x"
    for _ in range(rng.randint(1, 2)):
        body = mostly(rng, ELEMENTWISE, OTHERS).format(body)
    return f"map({function.format(body)}{mostly(rng, [''], [', num_parallel_calls=2'])})"


def _steps(rng, function):
    between = [
        mostly(rng, [*PASSABLE, *[_map_step(rng, function)] * 3], BLOCKING, odds=9)
        for _ in range(rng.randint(0, 3))
    ]
    batch = mostly(rng, BATCHES, ["padded_batch(3)"], odds=9)
    after = rng.sample(["prefetch(1)", "take(2)"], rng.randint(0, 1))
    return [_map_step(rng, function), *between, batch, *after]


def _chain(rng, base, steps):
    if rng.random() < 0.3:
        lines = "".join(f"\n    .{step}  # Step {at}." for at, step in enumerate(steps))
        return f"(\n    {base}{lines}\n)"
    return rng.choice([".", " \\\n    ."]).join([base, *steps])


def pipelines(rng):
    holder = rng.choice(list(SOURCES))
    steps, lines, names = _steps(rng, SOURCES[holder]), ["spare = []"], []
    while steps:
        count = rng.choice([1, rng.randint(1, len(steps))])
        name = mostly(rng, ["data"], [f"stage{len(steps)}"], odds=2)
        statement = f"{name} = {_chain(rng, holder, steps[:count])}"
        is_optional = name == holder and set(steps[:count]) <= set(PASSABLE) and rng.random() < 0.5
        lines.append(f"if factors:\n{indent(statement, '    ')}" if is_optional else statement)
        holder, steps = name, steps[count:]
        names.append(name)
        lines += [line.format(name) for line in rng.sample(BYSTANDERS, rng.randint(0, 1))]
    shown = mostly(rng, [holder], names)
    lines.append(f"print({holder}.element_spec, list({holder}), list({shown}), list(spare))")
    body = "\n".join(lines) + "\n"
    if rng.random() < 0.5:
        body = f"def main():\n    global factor\n{indent(body, '    ')}main()\n"
    return HEAD + body
