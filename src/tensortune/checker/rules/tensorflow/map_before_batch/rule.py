"""A `tf.data` `map` runs before `batch`, although it could take whole batches.

## Why it is slow

Each call of a mapped function has a fixed cost, which for light work is most of the time. After
`batch` the function is called once per batch, and its ops work on all rows at once.

Measured: batching first made an element-wise map 11 times as fast, and parsing records 7 times.

## Slow

```python
dataset = tf.data.Dataset.from_tensor_slices(pixels)
dataset = dataset.map(lambda image: tf.cast(image, tf.float32) / 255).batch(64)
```

## Fast

```python
dataset = tf.data.Dataset.from_tensor_slices(pixels)
dataset = dataset.batch(64).map(lambda images: tf.cast(images, tf.float32) / 255)
```

Move the `map` down, not the `batch` up: `shuffle`, `repeat`, `take`, `skip` and `shard` act
differently on batches. A record parser must also change, from `parse_single_example` to
`parse_example`.

## Levels

Every op between the element and the result is judged, through the functions that it calls. Most
swaps of unknown code are wrong, so they are dismissed.

- **Warning:** every op is the same on a batch, or parses fixed-length records.
- **Note:** equal results rest on unknown shapes: components are combined, an operand is not shown
  to be a scalar, images of unknown shape are resized, or part is dropped from elements whose shapes
  may vary.
- **Note:** the dataset is also used unbatched, or the function computes nothing.
- **Dismissed:** some op changes values, shape or randomness on a batch, fails on one, or is
  unknown; or the elements are ragged.
- **Dismissed:** the batch size is one; batching pads or is ragged; or a step between is not
  `shuffle`, `repeat`, `take`, `skip`, `shard`, `prefetch` or a `map` that could move too.

## Fix

The `map`, with any later ones, moves to just after `batch`, in a chain or across the statements of
one block. A record parser in the same file becomes `parse_example`.

- **Safe:** all elements are dense and have one shape, of at most four axes; every op is shown to be
  the same on a batch; and nothing else uses the unbatched dataset. If an op can fail on some value,
  as parsing can, then only `repeat` and `prefetch` lie on the way, the batch keeps its remainder,
  and no reader may catch the error.
- **Unsafe:** equal results rest on unknown shapes or ranks; the elements may be ragged or sparse;
  the function has Python effects, or captures something that changes on the way; other code may
  read the dataset; or the pipeline has state or seeded draws. So it is if the function casts to a
  narrow int, or uses `ones_like` or `zeros_like`, which are constants only before the batch.
- **Unsafe:** the last bit of a result may depend on the batch, and this or a later step could
  magnify that, as rounding, comparing or adding can. Such results are those of `log`, `pow`,
  reductions and their like, and of a chain of products with several tensors. A chain of sums with
  several float tensors is always unsafe, as TensorFlow may regroup it.
- **None:** the dataset has another user; a name that the function captures is rebound on the way;
  the map is under a test of its own; or `batch` is in another function or block. Nor is there one
  where the map resizes, reduces, slices or drops parts of elements that are not shown to have one
  shape.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.pipeline import Downstream, downstream, steps
from tensortune.checker.frameworks.tensorflow.data.vectorization import Swap, outcome_of_swap
from tensortune.checker.frameworks.tensorflow.tf_api import PASSABLE_STEPS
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
from tensortune.checker.rules.tensorflow.map_before_batch.fix import move_map
from tensortune.checker.semantic.program import Body, Value

MOVE = "Move the `map` to just after `batch`."
SWITCH = "Move the `map` to just after `batch`, and parse with `tf.io.parse_example`."


def find(body: Body) -> Iterator[Occurrence]:
    for step in steps(body, "map"):
        flow = downstream(step)
        if flow.routes:
            batches = dict.fromkeys(Site.of_step(route.batch) for route in flow.routes)
            links = [Link.to("batch", batch, "batched here") for batch in batches]
            fixer = partial(move_map, step, flow)
            yield Occurrence(Site.of_step(step), classify(step, flow), links, fixer)


def classify(step: Value, flow: Downstream) -> Verdict:
    between = [later for route in flow.routes for later in route.between]
    if all(route.has_size_one for route in flow.routes):
        return dismissed("Batches of one element gain nothing")
    if not all(route.is_plain for route in flow.routes):
        return dismissed("The batches are padded or ragged, so the map would see other values")
    for later in between:
        if later.method != "map" and later.method not in PASSABLE_STEPS:
            return dismissed(f"The map cannot move past `{later.callee.name}`")
    swap, reason = outcome_of_swap(step)
    if swap >= Swap.UNKNOWN:
        return dismissed(f"The map has to stay before `batch`: {reason}")
    following = [outcome_of_swap(later) for later in between if later.method == "map"]
    if any(outcome.swap >= Swap.UNKNOWN for outcome in following):
        return dismissed("A later map has to stay before `batch`, and so this one does too")
    advice = SWITCH if swap is Swap.NEEDS_BATCH_PARSER else MOVE
    if swap is Swap.RESTS_ON_SHAPES:
        return note(f"The map may be able to take whole batches, but {reason}", advice)
    if swap is Swap.COMPUTES_NOTHING:
        return note("The map could take whole batches, but it only rearranges components", advice)
    if any(outcome.swap is Swap.RESTS_ON_SHAPES for outcome in following):
        return note("The map could take whole batches, if the later map can too", advice)
    if flow.other_uses or not all(route.ordered for route in flow.routes):
        message = "The map could take whole batches, but its result may also be used unbatched"
        return note(message, advice)
    if swap is Swap.NEEDS_BATCH_PARSER:
        return warning("The map parses records one by one, although they are then batched", advice)
    return warning("The map runs once per element, although it works on a whole batch", advice)


RULE = Rule("TT201", "map-before-batch", __doc__, mentioning("map"), find, tf_api.PACKAGES)
