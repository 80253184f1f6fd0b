"""A `tf.data` pipeline has no `prefetch`, on a release that does not add one itself.

## Why it is slow

Without `prefetch`, the next batch is prepared only when the model asks for it, so loading and
computing take turns. Since 2.11 TensorFlow adds a final `prefetch` by itself.

Measured: where loading and computing take equally long, `prefetch` doubled the speed; beside the
automatic one it gained nothing.

## Slow

```python
dataset = tf.data.Dataset.list_files(pattern).map(tf.io.read_file, num_parallel_calls=4)
model.fit(dataset.shuffle(100).batch(32))
```

## Fast

```python
dataset = tf.data.Dataset.list_files(pattern).map(tf.io.read_file, num_parallel_calls=4)
model.fit(dataset.shuffle(100).batch(32).prefetch(1))
```

## Levels

The gain depends on how long loading takes beside the model's step, which only a run shows.

- **Note:** the project's release is older than 2.11, and no step prefetches. The batches go to
  Keras, a loop or an iterator, or are returned where no `prefetch` may receive them.
- **Note:** the same, but the message says that the gain is small: the pipeline only slices what is
  in memory or cached, or its `map` directly precedes its `batch`. TensorFlow fuses those two, and
  the fused step already works one batch ahead.
- **Dismissed:** the release is newer or unknown; part of the pipeline, or its reader, is not seen;
  or it is only looked at.

## Fix

`.prefetch(1)` is added to the last step.

- **Safe:** the pipeline is understood from its source to its readers, and has no state. No reader
  may catch an error.
- **Unsafe:** it would read ahead in a generator, in a function with state or seeded draws, or in
  files that may change.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.consumers import Reading, last_steps
from tensortune.checker.frameworks.tensorflow.data.pipeline import later_steps, steps
from tensortune.checker.frameworks.tensorflow.data.producers import step_chains, upstream
from tensortune.checker.frameworks.tensorflow.versions import release_of
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
)
from tensortune.checker.rules.tensorflow.missing_prefetch.fix import add_prefetch
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.program import Body, File, Value

BATCHING = sorted(tf_api.BATCHING_STEPS)
ADDS_PREFETCH = (2, 11)
WORK = {"map", "interleave", "flat_map"}
ADVICE = "End the pipeline with `prefetch`."


def find(body: Body) -> Iterator[Occurrence]:
    if not release_of(body.file).is_before(*ADDS_PREFETCH):
        verdict = dismissed("The release is not shown to be one that adds no `prefetch`")
        for batch in steps(body, *BATCHING):
            onward = [step for step in (batch, *later_steps(batch)) if step.method]
            if not any(step.method == "prefetch" for step in onward):
                yield Occurrence(Site.of_step(onward[-1]), verdict, [])
        return
    # Keras may be given batches that the source made, with only a `map` after it.
    names = [*BATCHING, "map"] if is_mentioned_with(body.file, ["fit"]) else BATCHING
    for first in steps(body, *names):
        if not any(step.method == "prefetch" for step in later_steps(first)):
            for last, ways in last_steps(first).items():
                if first.method != "map" or Reading.TRAINING in ways:
                    fixer = partial(add_prefetch, last)
                    yield Occurrence(Site.of_step(last), classify(last, ways), [], fixer)


def classify(last: Value, ways: set[Reading]) -> Verdict:
    fed = upstream(last)
    if not fed.is_complete or any(step.method in ("prefetch", "apply") for step in fed.steps):
        return dismissed("An earlier step may prefetch")
    if fed.starts_from("make_csv_dataset", "make_batched_features_dataset"):
        return dismissed("The source prefetches")
    unseen = {Reading.UNKNOWN}
    if Reading.RETURNED in ways and prefetches_unknown(last.body.file):
        unseen.add(Reading.RETURNED)  # The caller may be the one that prefetches.
    if ways <= unseen or last.body.file.is_test:
        return dismissed("The code that trains on the dataset is not seen, and may prefetch")
    chains = [[step.method for step in (last, *chain)] for chain in step_chains(last)]
    is_sliced = fed.starts_from(".from_tensor_slices", ".from_tensors", ".range")
    if all(is_light(chain, is_sliced) for chain in chains):
        return note("Nothing prefetches, though batches that come from memory gain little", ADVICE)
    if all(map(ends_fused, chains)):
        return note("Nothing prefetches, though `map` and `batch` work one batch ahead", ADVICE)
    return note("The model waits while each batch is prepared, as nothing prefetches", ADVICE)


def prefetches_unknown(file: File) -> bool:
    """Whether the program prefetches a dataset whose source is not seen.

    For example:

        def train(dataset):
            model.fit(dataset.prefetch(2))
    """
    bodies = (body for group in file.program.groups for body in group.mentioning("prefetch"))
    calls = (call for body in bodies for call in calls_named(body, "prefetch"))
    return is_mentioned_with(file, ["prefetch"]) and any(
        not call.method or not upstream(call).is_complete for call in calls
    )


def ends_fused(chain: list[str | None]) -> bool:
    """Whether a chain of steps, last first, ends in `.map(f).batch(n)`, which TensorFlow fuses."""
    return [name for name in chain if name != "repeat"][:2] == ["batch", "map"]


def is_light(chain: list[str | None], is_sliced: bool) -> bool:
    """Whether no step computes anything after the cache, or after slicing arrays in memory."""
    if "cache" in chain:
        return WORK.isdisjoint(chain[: chain.index("cache")])
    return is_sliced and WORK.isdisjoint(chain)


RULE = Rule(
    "TT205", "missing-prefetch", __doc__, mentioning(*BATCHING, "map"), find, tf_api.PACKAGES
)
