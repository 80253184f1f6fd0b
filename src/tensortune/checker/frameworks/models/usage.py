"""What a program does with a model of any framework: call, keep, save or train it."""

from collections.abc import Iterator

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.frequency import inner_loops
from tensortune.checker.loops.invariance import Iteration, Variance, iteration_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.points_to.objects import Allocation, constants
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.stdlib import ADDING_METHODS
from tensortune.checker.semantic.uses import aliases_and_containers

CALLED, KEPT, STORED = "()", "[]", "="
"""The uses that have no name: `model(x)`, `models.append(model)` and `self.model = model`."""
KEEPING_TAGS = (Tag.STORE_ITEM, Tag.COMPREHENSION)
SAME_MODEL = torch_api.RETURN_THE_MODULE | {"signatures"}


def model_uses(model: Value) -> Iterator[tuple[str, Value]]:
    """Yield each attribute read from a model, or `CALLED`, `KEPT` or `STORED`, with its term."""
    pending = [model]
    for start in pending:
        for held in aliases_and_containers(start):
            for reader in held.readers:
                is_subject = reader.inputs[0] == held.index
                if reader.tag == Tag.ATTR and is_subject:
                    yield reader.identifier, reader
                    # `model.to(device)` and `model.signatures["serve"]` stand for the model.
                    if reader.identifier in SAME_MODEL:
                        pending += [r for r in reader.readers if r not in pending]
                elif reader.tag == Tag.CALL and is_subject:
                    yield CALLED, reader
                elif reader.method in ADDING_METHODS or reader.tag in KEEPING_TAGS:
                    yield KEPT, reader
                elif reader.tag in (Tag.STORE_ATTR, Tag.STORE_NAME):
                    yield STORED, reader
                elif reader.method == "load_state_dict":
                    yield reader.method, reader
                    if reader.receiver not in pending:
                        pending.append(reader.receiver)
                elif reader.tag == Tag.ITEM and is_subject and reader not in pending:
                    pending.append(reader)  # A checkpoint's entry, or a signature.


def uses_in_loop(iteration: Iteration, model: Value) -> set[str]:
    """Return the names of the `model_uses` that an iteration runs."""
    return {name for name, term in model_uses(model) if iteration.runs(term)}


def training_calls(iteration: Iteration) -> list[Value]:
    """Return the calls in an iteration that may update a model, but not scikit-learn's `fit`."""
    calls = [call for call in iteration.calls_named(model_api.TRAINING) if call.method]
    return [call for call in calls if not _is_from_sklearn(call.receiver)]


def _is_from_sklearn(value: Value) -> bool:
    makers = [pointee.maker or "" for pointee in value.points_to if type(pointee) is Allocation]
    return bool(makers) and all(maker.startswith("sklearn.") for maker in makers)


def is_negligible(repetition: Repetition) -> bool:
    """Whether the same iteration trains on a whole dataset, beside which one call is nothing.

    For example:

        model.fit(x, y)
        preview = model.predict(x[:1])
    """
    iteration = iteration_of(repetition.loop)
    own = inner_loops(iteration, repetition.site)
    for call in iteration.calls:
        if call.method in model_api.TRAINING or _is_compiled_training_step(call):
            data = call.arguments.get(0, "x") if call.method in model_api.FITS else None
            if data and (iteration.variance(data) is Variance.INVARIANT or has_many_epochs(call)):
                return True
            is_epoch = any(loop not in own for loop in inner_loops(iteration, call))
            if is_epoch and not any(iteration.guards(call)):
                return True
    return False


def _is_compiled_training_step(call: Value) -> bool:
    """Whether it calls a compiled function that trains. `Iteration.calls` leaves those out."""
    compiled = [frame for frame in callee_frames(call) if frame.entry and frame.entry.compiled]
    return any(name in frame.body.by_name for frame in compiled for name in model_api.TRAINING)


def has_many_epochs(fit: Value) -> bool:
    """Whether a `fit` may run several epochs. One with `initial_epoch` mostly runs one."""
    epochs = fit.arguments.get(3, "epochs", "nb_epoch")
    is_continued = fit.arguments.get(None, "initial_epoch")
    return epochs is not None and not is_continued and constants(epochs) != [1]
