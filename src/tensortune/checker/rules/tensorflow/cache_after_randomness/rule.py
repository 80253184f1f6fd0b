"""A dataset is cached after `shuffle` or a random `map`, which makes all epochs equal.

## Why it is wrong

`cache` records the elements of the first epoch, in their order, and replays them. Nothing before it
runs again, so every epoch has the first one's order and the first one's augmentation. The program
runs without an error, and trains worse.

Measured: four epochs were all equal, and all differed after the repair.

## Slow

```python
dataset = tf.data.Dataset.from_tensor_slices(pixels)
dataset = dataset.shuffle(1000).cache().batch(32).repeat(10)
```

## Fast

```python
dataset = tf.data.Dataset.from_tensor_slices(pixels)
dataset = dataset.cache().shuffle(1000).batch(32).repeat(10)
```

## Levels

- **Warning:** a random `map` comes before the `cache`, or a `shuffle` does and none comes after.
  Random ops, Keras's random layers, and NumPy's draws inside a Python callback all count.
- **Note:** a later `shuffle` reorders whole batches, whose members stay the same; or tests that the
  code leaves open may keep the random step and the `cache` apart.
- **Dismissed:** a later `shuffle` reorders the elements; or `reshuffle_each_iteration` is off.
- **Dismissed:** `take`, `skip` or `shard` picks a part, which the cache fixes on purpose; or
  `repeat` comes first, so that the cache holds several epochs.
- **Dismissed:** the dataset is only evaluated, or read once.

## Fix

A `shuffle` moves to just after the `cache`, with any batching and `prefetch` between them. That is
always unsafe, as its purpose is to change the order.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.consumers import is_only_evaluated
from tensortune.checker.frameworks.tensorflow.data.pipeline import later_steps
from tensortune.checker.frameworks.tensorflow.data.producers import likely_steps, step_chains
from tensortune.checker.rules.api import (
    Link,
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
    warning,
)
from tensortune.checker.rules.tensorflow.cache_after_randomness.fix import shuffle_after_cache
from tensortune.checker.rules.tensorflow.cache_after_randomness.path_correlation import (
    as_called,
    may_run_together,
)
from tensortune.checker.rules.tensorflow.cache_after_randomness.random_ops import draws
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import Holds, constants
from tensortune.checker.semantic.program import Body, Value

ADVICE = "Call `cache` before the random steps, after the work that is the same in every epoch."


def find(body: Body) -> Iterator[Occurrence]:
    for cache in (seen for step in likely_steps(body, "cache") for seen in as_called(step)):
        for earlier in () if is_dead(cache) else step_chains(cache):
            for position, step in enumerate(earlier):
                for randomness, site in () if is_dead(step) else randomness_of(step):
                    together = may_run_together(site, step, cache)
                    verdict = classify(cache, step, earlier, randomness, together)
                    links = [Link.to("call", Site.of_step(step), f"`{step.method}` is called here")]
                    fixer = partial(shuffle_after_cache, earlier[position::-1], cache)
                    yield Occurrence(Site.of_step(cache), verdict, links, fixer)


def randomness_of(step: Value) -> list[tuple[str, Value]]:
    """Return what is random about a step, as phrases for the message, each with its call."""
    if step.method == "map":
        return [(f"the draws of `{draw.name}`", draw.call) for draw in draws(step)]
    return [("the order of `shuffle`", step)] if step.method == "shuffle" else []


def classify(
    cache: Value, step: Value, earlier: list[Value], randomness: str, together: Holds
) -> Verdict:
    passed = {each.method for each in earlier[: earlier.index(step)]}
    later = {each.method for each in later_steps(cache)}
    is_shuffle = step.method == "shuffle"
    reshuffles = step.arguments.get(2, "reshuffle_each_iteration")
    if is_shuffle and reshuffles and constants(reshuffles) not in ([True], [None]):
        return dismissed("The `shuffle` is not shown to change between epochs")
    if not together:
        return dismissed("The random step does not run where the dataset is cached")
    if any(each.method == "repeat" for each in earlier):
        return dismissed("The cache holds several epochs")
    # `data.shuffle(n).take(100).cache()` keeps one random sample, on purpose.
    picks = passed & {"take", "skip", "shard", "cache"} or "skip" in later
    if (is_shuffle and picks) or ("take" in passed and max_length(cache) == 1):
        return dismissed("The cache fixes which elements were picked")
    if is_only_evaluated(cache):
        return dismissed("The dataset is only evaluated, or read once")
    if is_shuffle and "shuffle" in later:
        if passed & tf_api.BATCHING_STEPS:
            return note("`cache` fixes the batches, so only their order changes by epoch", ADVICE)
        return dismissed("A later `shuffle` gives each epoch its own order")
    message = f"`cache` replays {randomness}, so every epoch is the same"
    if together is Holds.MAY:
        return note(f"{message} where both run", ADVICE)
    return warning(message, ADVICE)


RULE = Rule("TT203", "cache-after-randomness", __doc__, mentioning("cache"), find, tf_api.PACKAGES)
