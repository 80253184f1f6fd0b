"""Other common sources of a new Python value."""

import itertools
import random
import time
import tensorflow as tf
from tqdm import trange


@tf.function
def step(value): ...


for n in itertools.count():
    step(n)  # expect: TT302
    step(time.time())  # expect: TT302
    step(random.random())  # expect: TT302
for n in trange(100):
    step(f"image_{n}.png")  # expect: TT302
epsilon = 1.0
while epsilon > 0.01:
    epsilon *= 0.99
    step(epsilon)  # expect: TT302
