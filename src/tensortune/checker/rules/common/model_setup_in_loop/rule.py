"""The same model is loaded, built or compiled on each pass, or for each request.

## Why it is slow

Loading reads and parses the file, and creates every layer and weight. A new or newly compiled Keras
model also has to trace its step again. That takes far longer than one prediction, and old models
may stay in memory.

Measured: over 20 passes, loading, building or compiling once was 15 to 17 times as fast in Keras 3,
and 5 to 11 times in tf-keras.

## Slow

```python
for batch in batches:
    classifier = tf.keras.models.load_model("classifier.keras")
    scores = classifier(batch)
```

## Fast

```python
classifier = tf.keras.models.load_model("classifier.keras")
for batch in batches:
    scores = classifier(batch)
```

In a server, load the model when it starts, or put `functools.cache` on the function that loads it.

## Levels

It knows the loaders of Keras, TensorFlow, TensorFlow Hub, TensorFlow Lite, PyTorch, torchvision,
timm, transformers, sentence-transformers, onnxruntime and Ultralytics. A *handler* is a route of
Flask, FastAPI or their kin, a Django view, a handler class's method, a Gradio function or a
serverless one.

- **Warning:** each pass or request loads or builds the same model and only runs it; or compiles the
  same Keras model with the same settings.
- **Note:** the `compile` follows a change of `trainable` or of its settings, or precedes a `fit` of
  several epochs or from restored weights.
- **Note:** a function loads a fixed model to run it on its arguments, and the project does not show
  who calls it; or a decorator or a singleton may keep the model.
- **Dismissed:** each pass has another file, architecture, seed or device; or it trains, alters or
  saves the model, runs a command or sleeps, so that a fresh or newer model may be meant.
- **Dismissed:** the model is used but not run in the pass, or is a part of a larger one; it is
  loaded once, or now and then, and kept; or the loop has under five passes.

## Fix

A load moves to just before its loop, if both are in one function. That is always unsafe: the file
may change meanwhile, and a model may keep state between passes.

There is no fix if the load stands in a `try`, in a `with` other than `no_grad`, or under a test of
its inputs; or if an earlier statement of the pass is given one of them, and so may fetch the file.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.models.usage import (
    KEPT,
    STORED,
    has_many_epochs,
    training_calls,
    uses_in_loop,
)
from tensortune.checker.frameworks.tensorflow.keras import keras_calls
from tensortune.checker.frameworks.web.handlers import is_entry_point
from tensortune.checker.loops.frequency import (
    has_clock_call,
    has_long_sleep,
    has_same_inputs,
    is_built_alike,
    is_replacement,
    may_be_rare,
)
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Loop, Repetition, loops_around, repetitions
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    note,
    per_repetition,
    warning,
)
from tensortune.checker.rules.common.model_setup_in_loop.load_sites import (
    Setup,
    setup_bodies,
    setups,
)
from tensortune.checker.rules.common.model_setup_in_loop.reload_reasons import (
    has_other_settings,
    is_customised,
    may_change_file,
)
from tensortune.checker.rules.shared.hoist_model import hoist_setup
from tensortune.checker.semantic.decorators import has_unknown_decorator
from tensortune.checker.semantic.program import Body

ADVICE = "Do it once, before the loop or when the server starts, and reuse the model."


def find(body: Body) -> Iterator[Occurrence]:
    for setup in setups(body):
        found = repetitions(setup.call, with_handlers=True)
        yield from per_repetition(setup.call, found, partial(classify_setup, setup), hoist_setup)
        if setup.loads and is_entry_point(body) and is_per_call(setup):
            message = (
                f"Each call of `{body.name}` loads the same model, which costs if there are many"
            )
            yield Occurrence(Site.of(setup.call), note(message, ADVICE), [])
    for call in keras_calls(body, "compile"):
        yield from per_repetition(call, repetitions(call, with_handlers=True), classify_compile)


def classify_setup(setup: Setup, repetition: Repetition) -> Verdict | None:
    """Classify a repeated call that loads or builds a model."""
    iteration, setup = iteration_of(repetition.loop), setup._replace(call=repetition.site)
    if setup.fills_new_model(iteration):
        return None  # Its construction is the one to report.
    if reason := why_needed(setup, repetition):
        return dismissed(reason)
    often = "for each request" if iteration.loop.is_handler else "on each pass"
    return warning(f"The same model is {'loaded' if setup.loads else 'built'} {often}", ADVICE)


def why_needed(setup: Setup, repetition: Repetition) -> str | None:
    """Return why each iteration may need a model of its own, or None if one would do for all."""
    iteration = iteration_of(repetition.loop)
    is_wasted = setup.is_unused and not iteration.loop.is_handler and not has_clock_call(iteration)
    if not setup.is_run_in(iteration) and not is_wasted:
        return "The pass is not shown to run the model"
    if not is_built_alike(repetition) or any(iteration.causes(name) for name in setup.names):
        return "Each pass may have another model"
    if has_other_settings(iteration, setup):
        return "Each pass makes the model under other settings"
    if setup.is_part_of_model(iteration):
        return "Each pass builds its own part of a larger model"
    if training_calls(iteration) or is_customised(iteration, setup):
        return "The pass trains or alters the model, and so may need a fresh one"
    if has_long_sleep(iteration) or may_change_file(iteration, setup):
        return "The pass sleeps, saves or loads other weights, so a newer model may be meant"
    return "The model is replaced now and then, and kept" if is_replacement(repetition) else None


def is_per_call(setup: Setup) -> bool:
    """Whether its function, taken for a handler, drops the model after running it on its inputs.

    For example:

        def classify(image):
            return load_model("model.keras").predict(image)
    """
    repetition = Repetition(Loop.of_handler(setup.call.body), setup.call)
    iteration = iteration_of(repetition.loop)
    runs = setup.runs_in(iteration)
    if any(any(loops_around(run)) for run in runs):
        return False  # One load serves a whole loop.
    if uses_in_loop(iteration, setup.model) & {KEPT, STORED}:
        return False  # Later calls may reuse the model.
    is_fed = any(
        iteration.loop in iteration.causes(given) for run in runs for given in run.argument_values
    )
    is_hidden = may_be_rare(repetition) or has_unknown_decorator(setup.call.body)
    return is_fed and not is_hidden and not why_needed(setup, repetition)


def classify_compile(repetition: Repetition) -> Verdict:
    """Classify a repeated `model.compile(...)`, which drops the model's traces."""
    loop, site = repetition
    iteration = iteration_of(loop)
    if iteration.identity_variance(site.receiver) is not Variance.INVARIANT:
        return dismissed("Each pass may have another model")
    if uses_in_loop(iteration, site.receiver.merged) & {"add", "pop"}:
        return dismissed("Each pass changes the model's layers")
    message = "The same model is compiled, and so traced, again"
    message += " for each request" if loop.is_handler else " on each pass"
    if iteration.sets_attribute("trainable"):
        return note(message, "Compile one model for each set of trainable layers, before the loop.")
    if not has_same_inputs(iteration, site.argument_values):
        return note(message, "Compile once, and assign to the optimizer's `learning_rate`.")
    restores = any(call.method for call in iteration.calls_named(model_api.WEIGHT_LOADERS))
    if restores and training_calls(iteration):
        return note(message, "Compile it once, unless each pass needs a fresh optimizer.")
    # Beside `model.fit(x, epochs=20)`, one more trace costs little.
    is_long = any(
        fit.method and has_many_epochs(fit) for fit in iteration.calls_named(model_api.FITS)
    )
    return (note if is_long else warning)(message, "Compile it once, before the loop.")


RULE = Rule("TT402", "model-setup-in-loop", __doc__, setup_bodies, find, model_api.PACKAGES)
