"""Why an iteration may need its own copy of a model that it loads or builds."""

from collections.abc import Iterator

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.frameworks.tensorflow.keras import is_keras_model
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.frequency import has_same_inputs
from tensortune.checker.loops.invariance import Iteration
from tensortune.checker.rules.common.model_setup_in_loop.load_sites import Setup
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import constants
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.uses import aliases_and_containers
from tensortune.core.graphs import breadth_first

FILE_WORDS = frozenset({"save", "open"}).union(
    model_api.SAVING, model_api.WRITER_WORDS, model_api.COMMAND_WORDS, model_api.WEIGHT_LOADERS
)


def may_change_file(iteration: Iteration, setup: Setup) -> bool:
    """Whether the iteration saves a model, may write this one's file, or loads other weights.

    For example:

        shutil.copy(newest, "model.keras")
        model = load_model("model.keras")
    """
    for call in iteration.calls_named(FILE_WORDS):
        name = call.callee.name
        if name in model_api.SAVING or (call.method == "save" and is_keras_model(call.receiver)):
            return True
        if _writes_file(call) and _may_be_its_file(iteration, call.arguments.values[-1], setup):
            return True
        if _runs_command(call) or _overwrites(call, setup):
            return True
        if name in model_api.WEIGHT_LOADERS and any(map(iteration.causes, _paths(call))):
            return True
    return False


def has_other_settings(iteration: Iteration, setup: Setup) -> bool:
    """Whether the iteration picks its own folder, precision, device or seed of new weights.

    For example:

        tf.random.set_seed(trial)
        model = Sequential(layers)
    """
    names = model_api.SETTERS | (frozenset() if setup.loads else model_api.SEEDERS)
    return any(
        (call.callee.name in names or _is_device_scope(call))
        and not has_same_inputs(iteration, call.argument_values)
        for call in iteration.calls_named({*names, "device"})
    )


def _is_device_scope(call: Value) -> bool:
    return call.callee.name == "device" and bool(api_names(call))


def _runs_command(call: Value) -> bool:
    callee = call.callee
    is_named = callee.name in model_api.COMMAND_WORDS
    return is_named and not model_api.COMMANDS.isdisjoint(library_names(callee))


def _overwrites(call: Value, setup: Setup) -> bool:
    """Whether it saves something under the very path that is loaded, or opens that to write."""
    name, path = call.callee.name, call.arguments.get(0)
    modes = constants(mode) if name == "open" and (mode := call.arguments.get(1, "mode")) else None
    if path is None or not (name == "save" or any("w" in str(each) for each in modes or ())):
        return False
    return any(
        set(definitions(path)) & set(definitions(read))
        or set(constants(path) or ()) & set(constants(read) or ())
        for read in setup.names[:1]
    )


def _writes_file(call: Value) -> bool:
    """Whether it is a call such as `torch.save(x, path)`, which writes to its last argument."""
    name = call.callee.name
    if len(call.inputs) < 3 or name not in model_api.WRITER_WORDS:
        return False
    is_download = name in model_api.DOWNLOADS
    return is_download or not model_api.WRITERS.isdisjoint(library_names(call.callee))


def _may_be_its_file(iteration: Iteration, path: Value, setup: Setup) -> bool:
    written, read = constants(path), [constants(name) for name in setup.names[:1]]
    is_other = written and all(known and set(known).isdisjoint(written) for known in read)
    return not is_other and not iteration.causes(path)


def _paths(loading: Value) -> Iterator[Value]:
    """Yield the `path` of `load_weights(path)` or `load_state_dict(torch.load(path))`."""
    for given in loading.arguments.values[:1]:
        for term in definitions(given):
            whole = (definitions(term.base) or [term])[0] if term.tag == Tag.ITEM else term
            is_load = whole.tag == Tag.CALL and whole.callee.name == "load"
            yield from whole.arguments.values[:1] if is_load else [given]


def is_customised(iteration: Iteration, setup: Setup) -> bool:
    """Whether the iteration changes the model, or one of its parts, in a way of its own.

    For example:

        model = load_model(path)
        model.layers[0].rate = rate
    """
    parts = _parts(setup.model)
    for part in parts:
        for reader in filter(iteration.runs, part.readers):
            others = [value for value in reader.operands if value not in parts]
            if reader.tag in (Tag.STORE_ATTR, Tag.STORE_ITEM) and reader.base is part:
                if any(map(iteration.causes, reader.operands[1:])):
                    return True
            elif _may_alter(reader) and not has_same_inputs(iteration, others):
                return True
    return False


def _parts(model: Value) -> dict[Value, None]:
    """Return the terms that hold a model, or a layer, weight or method of it."""
    return dict.fromkeys(breadth_first(aliases_and_containers(model), _taken_from))


def _taken_from(whole: Value) -> Iterator[Value]:
    for reader in whole.readers:
        is_step = reader.tag in (Tag.ATTR, Tag.ITEM, Tag.ELEMENT, Tag.UNPACK)
        if (is_step or reader.method in model_api.PART_GETTERS) and reader.base is whole:
            yield reader


def _may_alter(call: Value) -> bool:
    """Whether it is an unknown call whose result is dropped, and so is there for its effect."""
    if call.tag != Tag.CALL or call.readers or callee_frames(call):
        return False
    return call.callee.tag != Tag.CALL and call.callee.name not in model_api.HARMLESS
