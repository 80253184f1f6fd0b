"""A short inner loop gives the same few values in every epoch."""

import tensorflow as tf

PHASES = {"train": 0.5, "test": 0.0}


@tf.function
def step(value): ...
def run_phase(name):
    step(name)


for epoch in range(100):
    for tower in range(2):
        step(tower)
        step(f"tower_{tower}")
    for name, rate in PHASES.items():
        step(rate)
    for index, name in enumerate(["a", "b"]):
        step(index)
    run_phase("train")
    run_phase("test")
