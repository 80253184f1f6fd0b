"""A `tf.data` `map` or `interleave` has no `num_parallel_calls`.

## Why it is slow

A serial step prepares one element at a time on one core, while the model waits. Since 2.5
TensorFlow runs stateless maps in parallel by itself. It still leaves a map serial if the function
draws random numbers or uses a table or a variable, or if the map is inside `flat_map` or a serial
`interleave`.

Measured: decoding with random augmentation ran 1.9 times as fast on two cores. A stateless map,
which TensorFlow parallelises itself, gained nothing.

## Slow

```python
def load(path):
    image = tf.io.decode_jpeg(tf.io.read_file(path))
    return tf.image.random_crop(image, [224, 224, 3])

dataset = tf.data.Dataset.list_files(pattern).map(load)
```

## Fast

```python
def load(path):
    image = tf.io.decode_jpeg(tf.io.read_file(path))
    return tf.image.random_crop(image, [224, 224, 3])

dataset = tf.data.Dataset.list_files(pattern).map(load, num_parallel_calls=tf.data.AUTOTUNE)
```

Before TensorFlow 2.4, write `tf.data.experimental.AUTOTUNE`. The elements keep their order, but
seeded random draws do not, and an `interleave` without a fixed `cycle_length` changes its order.

## Levels

*Heavy* work is reading files, decoding, parsing records, or transforming images or signals.

- **Warning:** the function is heavy and TensorFlow leaves it serial: it is stateful, it sits
  inside `flat_map` or a serial `interleave`, or the version is below 2.5.
- **Note:** `interleave`, which gains on slow sources and loses on fast ones.
- **Note:** a Python callback; an unknown function; heavy work whose state or TensorFlow version is
  unknown.
- **Dismissed:** nothing in it is heavy; or it is stateless and the version is 2.5 or later.
- **Dismissed:** `synchronous=True`; the arguments are not all known; the function ignores its
  element; or the dataset has one element.

## Fix

`num_parallel_calls` is added, spelt as the file imports TensorFlow. It is `tf.data.AUTOTUNE` where
the project declares 2.4 or later, and otherwise `tf.data.experimental.AUTOTUNE`.

- **Safe:** the pipeline is understood from its source to its readers, and has no state but unseeded
  draws and static tables. No reader may catch an error. An `interleave` also has a fixed
  `cycle_length`, and reads files.
- **Unsafe:** its draws are seeded, by the op or globally; it runs Python, or reads a variable or an
  iterator; its files may change while it is read; or it is an `interleave` whose order would
  change.
- **None:** the release is older than 1.13, which has no `AUTOTUNE`.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.map_cost import Workload, workload
from tensortune.checker.frameworks.tensorflow.data.pipeline import (
    enclosing_serial_step,
    has_one_element,
    mapped_functions,
    parallelism,
    steps,
)
from tensortune.checker.frameworks.tensorflow.versions import declared_release, release_of
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
    warning,
)
from tensortune.checker.rules.tensorflow.serial_map.fix import autotune, parallelise
from tensortune.checker.semantic.points_to.objects import constants
from tensortune.checker.semantic.program import Body, Value


def find(body: Body) -> Iterator[Occurrence]:
    for step in steps(body, "map", "interleave"):
        if parallelism(step) is None:
            fixer = partial(parallelise, step, declared_release(step.body.file))
            for function in mapped_functions(step):
                verdict = classify(step, workload(step, function))
                yield Occurrence(Site.of_step(step), verdict, [], fixer)


def classify(step: Value, work: Workload) -> Verdict:
    file = step.body.file
    name = autotune(declared_release(file))
    advice = f"Pass `num_parallel_calls=tf.{name}`." if name else "Pass a `num_parallel_calls`."
    synchronous = step.arguments.get(None, "synchronous")
    if step.arguments.spread:
        return dismissed("`num_parallel_calls` may be among the unpacked arguments")
    if synchronous and any(constants(synchronous) or [True]):
        return dismissed("The map is synchronous on purpose")
    if work.ignores_element:
        return dismissed("The function ignores its element, so there is nothing to share out")
    if has_one_element(step.receiver):
        return dismissed("The dataset has only one element")
    if step.method == "interleave":
        return note("`interleave` reads one source at a time, which costs if they are slow", advice)
    if work.callback:
        message = f"The map is serial; `{work.callback}` gains from threads only if it waits"
        return note(message, advice)
    if work.is_opaque:
        return note("The map may be serial, which costs if its function is heavy", advice)
    if not work.heavy:
        if work.unknown:
            return note(f"The map may be serial, which costs if `{work.unknown}` is heavy", advice)
        return dismissed("The function is too light to gain from parallel calls")
    if work.state:
        reason = f"it {work.state}"
    elif outer := enclosing_serial_step(step.body):
        reason = f"it is inside a serial `{outer.method}`"
    elif release_of(file).is_before(2, 5):
        reason = "TensorFlow parallelises no map by itself before 2.5"
    elif work.unknown:
        message = f"The map {work.heavy}, and may be serial: `{work.unknown}` is not known"
        return note(message, advice)
    elif release_of(file).is_from(2, 5):
        return dismissed(
            "TensorFlow 2.5 and later run this stateless map in parallel by themselves"
        )
    else:
        return note(f"The map {work.heavy}, and is serial if TensorFlow is older than 2.5", advice)
    return warning(f"The map {work.heavy} one element at a time, because {reason}", advice)


RULE = Rule("TT202", "serial-map", __doc__, mentioning("map", "interleave"), find, tf_api.PACKAGES)
