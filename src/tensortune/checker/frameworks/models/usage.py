"""What a program does with a model of any framework: call, keep, save or train it."""

from collections.abc import Iterator

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.frequency import inner_loops
from tensortune.checker.loops.invariance import Change, Pass, pass_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.semantic.calls import entered
from tensortune.checker.semantic.points_to.objects import Made, constants
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.stdlib import ADDING_METHODS
from tensortune.checker.semantic.uses import holders

CALLED, KEPT, STORED = "()", "[]", "="


def doings(model: Value) -> Iterator[tuple[str, Value]]:
    """Yield each attribute read from a model, or `CALLED`, `KEPT` or `STORED`, with its term."""
    pending = [model]
    for start in pending:
        for held in holders(start):
            for reader in held.readers:
                is_subject = reader.inputs[0] == held.index
                if reader.tag == Tag.ATTR and is_subject:
                    yield reader.identifier, reader
                    is_same = (
                        reader.identifier in torch_api.RETURN_THE_MODULE
                        or reader.identifier == "signatures"
                    )
                    pending += [r for r in reader.readers if is_same and r not in pending]
                elif reader.tag == Tag.CALL and is_subject:
                    yield CALLED, reader
                elif reader.method in ADDING_METHODS or reader.tag in (Tag.STORE_ITEM, Tag.GATHER):
                    yield KEPT, reader
                elif reader.tag in (Tag.STORE_ATTR, Tag.STORE_NAME):
                    yield STORED, reader
                elif reader.method == "load_state_dict":
                    yield reader.method, reader
                    pending += [reader.receiver] * (reader.receiver not in pending)
                elif reader.tag == Tag.ITEM and is_subject and reader not in pending:
                    pending.append(reader)  # A checkpoint's entry, or a signature.


def done_in(each: Pass, model: Value) -> set[str]:
    return {name for name, term in doings(model) if each.runs(term)}


def trainings(each: Pass) -> list[Value]:
    """Return the calls in a pass that may update a model. Others have a `fit` too."""
    calls = [call for call in each.calls_named(model_api.TRAINING) if call.method]
    return [call for call in calls if not _is_foreign(call.receiver)]


def _is_foreign(value: Value) -> bool:
    makers = [origin.maker or "" for origin in value.origins if type(origin) is Made]
    return bool(makers) and all(maker.startswith("sklearn.") for maker in makers)


def is_dwarfed(repetition: Repetition) -> bool:
    """Whether the same pass trains on a whole dataset, beside which one call is nothing."""
    each = pass_of(repetition.loop)
    own = inner_loops(each, repetition.site)
    for call in each.calls:
        if call.method in model_api.TRAINING or _is_step(call):
            data = call.arguments.get(0, "x") if call.method in model_api.FITS else None
            if data and (each.change(data) is Change.UNCHANGED or has_many_epochs(call)):
                return True
            is_epoch = any(loop not in own for loop in inner_loops(each, call))
            if is_epoch and not any(each.guards(call)):
                return True
    return False


def _is_step(call: Value) -> bool:
    """A pass does not look into compiled functions, where training mostly happens."""
    compiled = [frame for frame in entered(call) if frame.entry and frame.entry.compiled]
    return any(name in frame.body.by_name for frame in compiled for name in model_api.TRAINING)


def has_many_epochs(fit: Value) -> bool:
    epochs = fit.arguments.get(3, "epochs", "nb_epoch")
    is_continued = fit.arguments.get(None, "initial_epoch")
    return epochs is not None and not is_continued and constants(epochs) != [1]
