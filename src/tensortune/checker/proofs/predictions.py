"""The proof that Keras's `predict_on_batch` gives what `predict` gave."""

import ast

from tensortune.checker.proofs.events import Block, Effect
from tensortune.checker.proofs.execution import Execution, earliest_time, memoized_proof, require
from tensortune.checker.proofs.libraries.keras import BUILT, COMPUTES, MODEL
from tensortune.checker.proofs.machine import shape_of
from tensortune.checker.proofs.values import Kind, Object, held_by, is_kind, objects

BATCH_SIZE = 32
"""That of `predict`, which refuses an input without rows."""
TAKEN_ALIKE = ("float32", "float64", "int32", "int64", "uint8")
"""`predict` casts floats to float32 first, and Keras's own layers do so too."""


def prove_one_batch(run: Execution, call: ast.Call, data: ast.expr) -> None:
    """Prove that the input of a `predict` call always fits into one batch, and is cast alike.

    for state in states:
        model.predict(state.reshape(1, 4))
    """
    run.require_closed()
    require(not run.has(Effect.GRAPH_MODE))
    assert isinstance(call.func, ast.Attribute)
    for site in run.visits(call):
        run.require_plain_context(site.path)
        [model], [given] = run.visits(call.func.value, site), run.visits(data, site)
        are_models = all(MODEL in each.traits for each in objects(model.value))
        is_model = is_kind(model.value, Kind.LAYER) and are_models
        require(is_model, "it is always a Keras model, with Keras's own layers and steps")
        require(is_kind(given.value, Kind.ARRAY), "the input is an array, not a Python list")
        require(run.own_events(call, site, Effect.STATE))
        for part in held_by(model.value):
            _require_complete(run, part)
        for each in objects(model.value):  # `predict` keeps subnormal numbers when it casts.
            computes = any(COMPUTES in part.traits for part in held_by((each,)))
            require(computes, "the model casts its input, as `predict` does")
        unbuilt = tuple(each for each in objects(model.value) if BUILT not in each.traits)
        for use in (event for part in held_by(unbuilt) for event in run.uses(part)):
            require(use.effect is not Effect.SHOW, "the model may be built with another batch size")
        for array in objects(given.value):
            rows, *others = shape_of(array) or [None]
            require(others and rows and 0 < rows <= BATCH_SIZE, "the input may run as one batch")
            require(array.dtype in TAKEN_ALIKE, "the model casts its input, as `predict` does")
        for option in (keyword for keyword in call.keywords if keyword.value is not data):
            require(option.arg == "verbose", "the input may run as one batch")
            run.require_effects(run.visits(option.value, site)[0].times, [Effect.READ])


@memoized_proof
def _require_complete(run: Execution, model: Object) -> None:
    """Require that no layer is added after a prediction.

    Keras keeps the trace of a prediction, also after a layer is added.
    """
    runs = [earliest_time(e.path, e.time) for e in run.uses(model) if e.effect is Effect.STATE]
    for event in (each for each in run.writes(model) if each.name == "add"):
        is_earlier = event.time < min(runs, default=0) and not event.is_within(Block.CALLBACK)
        require(is_earlier, "no layer is added after the first prediction", event.node)
