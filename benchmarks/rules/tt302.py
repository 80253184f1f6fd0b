"""TT302: a Python step counter passed to a `tf.function`, against a tensor.

The repaired form's time includes its one trace, so the ratio grows with the number of steps.
"""

from collections.abc import Iterator
from functools import partial

import tensorflow as tf
from comparison import Comparison, Outcome, main
from regression import Regression


def passes_python_int(steps: int) -> Outcome:
    model = Regression()
    train_step = tf.function(model.train_step)
    losses = [float(train_step(step)) for step in range(steps)]
    return Outcome(losses, count=model.traces)


def passes_tensor(steps: int) -> Outcome:
    model = Regression()
    train_step = tf.function(model.train_step)
    losses = [float(train_step(tf.constant(step))) for step in range(steps)]
    return Outcome(losses, count=model.traces)


def comparisons(quick: bool) -> Iterator[Comparison]:
    steps = 5 if quick else 50
    yield Comparison(
        "Python step counter",
        slow=partial(passes_python_int, steps),
        repaired=partial(passes_tensor, steps),
        target_ratio=10,
        counted="traces",
    )


if __name__ == "__main__":
    main(comparisons)
