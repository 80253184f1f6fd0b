"""A factory, a constructor and a generator's set-up each run once."""

import tensorflow as tf


def make_step():
    @tf.function
    def step(x): ...

    return step


def results(batches):
    step = tf.function(lambda x: x * 2)
    for batch in batches:
        yield step(batch)


class Runner:
    @tf.function
    def step(self, x): ...


step, runner = make_step(), Runner()
for result in results(tf.data.Dataset.range(100)):
    step(result)
    runner.step(result)
