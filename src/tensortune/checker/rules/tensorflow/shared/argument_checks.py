"""Whether a function takes its arguments through `tf.function`, and a model through one batch."""

from tensortune.checker.frameworks.tensorflow import op_shapes, tf_api
from tensortune.checker.frameworks.tensorflow.dtypes import dtype_of
from tensortune.checker.frameworks.tensorflow.graph_ops import node_of
from tensortune.checker.frameworks.tensorflow.keras import is_keras_class
from tensortune.checker.frameworks.tensorflow.op_shapes import ARITHMETIC, COMPARISONS
from tensortune.checker.frameworks.tensorflow.tf_function import invocations
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.semantic.calls import argument_for, callee_frames, decorator_names
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.kinds import GRAPH_VALUES, NUMBERS, Kind
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.points_to.objects import (
    Function,
    Holds,
    Instance,
    allocations,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Frame, Value
from tensortune.checker.semantic.reachability import traced_frames

UNHASHABLE = (Kind.PARSED_OPTIONS, Kind.SET)
STREAMS = (Kind.DATASET, Kind.SPLITS, Kind.DATA_ITERATOR, Kind.STREAM)


def can_compile_step(tape: Value, update: Value) -> bool:
    """Whether a step that needs no eager mode takes what every one of its callers gives it."""
    function, updated = tape.body.frame, update.merged.receiver if update.method else None
    if (
        updated
        and updated.root.tag == Tag.PARAM
        and not (tape.body.owner and updated.root.index == 0)
    ):
        # Only a first trace may create variables, and each new optimizer does.
        for loop, site in repetitions(tape.merged):
            given = site.frame.value(updated.index)
            if iteration_of(loop).identity_variance(given) is not Variance.INVARIANT:
                return False
        if len(non_none(updated)) > 1:
            return False
    returned = [result.returned for result in function.tagged(Tag.RETURN)]
    parts = [p for r in returned for p in (r.operands if r.tag == Tag.CONTAINER else [r])]
    if any(is_a(p, (Kind.KERAS_LAYER, Kind.OPTIMIZER)) or p.tag == Tag.ENTER for p in parts):
        return False  # A compiled function cannot return a model, an optimizer or its tape.
    parameters = function.tagged(Tag.PARAM)
    if not all(map(can_be_argument, parameters[1:] if tape.body.owner else parameters)):
        return False
    return not any(map(_asserts_tensor, traced_frames(function)))


def _asserts_tensor(frame: Frame) -> bool:
    """Whether a function has a statement such as `assert loss > 0`.

    AutoGraph leaves `assert` alone, and a symbolic tensor has no truth value.
    """
    tests = [term.subject for term in frame.tagged(Tag.OPAQUE) if len(term.inputs) == 1]
    return any(is_a(test, GRAPH_VALUES) for test in tests if len(test.readers) == 1)


def can_be_argument(value: Value) -> bool:
    """Whether a compiled function still works if it is passed this value.

    It keys its traces by its arguments, and makes a tensor of an array.
    """
    classes = [pointee.cls for pointee in value.points_to if type(pointee) is Instance]
    if is_a(value, UNHASHABLE) or any("dataclass" in decorator_names(cls) for cls in classes):
        return False
    if len(allocations(value, (Kind.OPTIMIZER,))) > 1:
        return False
    return not is_a(value, (Kind.ARRAY,)) or _array_can_be_tensor(value)


def _array_can_be_tensor(array: Value) -> bool:
    """Whether all the uses of an array also take a tensor.

    An array adapts to the dtype of the tensor that it meets. As a float64 tensor it does not:

        def step(target):  # Given `np.zeros(8)`.
            return model(x) - target
    """
    fits = dtype_of(array) == "float32" or is_mentioned_with(array.body.file, ["set_floatx"])
    pending, seen = [array], {array.merged}
    for value in pending:
        for reader in value.readers:
            node = node_of(reader) if reader.tag == Tag.CALL else None
            operands = reader.argument_values if node else reader.operands
            others = [part for part in operands if part is not value]
            is_operator = reader.is_op(*ARITHMETIC, *COMPARISONS, "@")
            is_plain = all(is_a(part, (*NUMBERS, Kind.ARRAY)) is Holds.MUST for part in others)
            later = [p for f in _opened(reader) for p in f.tagged(Tag.PARAM)]
            later = [parameter for parameter in later if argument_for(parameter) is value]
            if reader.tag in (Tag.ITEM, Tag.PHI, Tag.LOOP_PHI) or (is_operator and is_plain):
                later.append(reader)
            elif is_operator or (node and op_shapes.broadcasts(node.op) and not is_plain):
                if not fits:
                    return False
            elif _needs_numpy(reader):
                return False
            pending += [each for each in later if each.merged not in seen]
            seen.update(each.merged for each in later)
    return True


def _opened(term: Value) -> list[Frame]:
    """Return the frames that get a call's arguments as they are. A layer's `call` does not."""
    frames = callee_frames(term) if term.tag == Tag.CALL else []
    return [frame for frame in frames if frame.body.name != "call"]


def _needs_numpy(reader: Value) -> bool:
    """Whether a use works only on an array, as `np.mean(x)`, `x[0] = 1` and `x.astype` do."""
    if reader.tag == Tag.CALL:
        return is_library(reader.callee) and is_a(reader, (Kind.ARRAY,)) is Holds.MUST
    return reader.tag == Tag.STORE_ITEM or (
        reader.tag == Tag.ATTR and reader.identifier not in ("shape", "dtype", "ndim")
    )


def can_keep_trace(repetition: Repetition, passed: list[str]) -> bool:
    """Whether a function can be compiled once, and be given the variables that it captured."""
    for _, target in invocations(*repetition):
        if type(target.callee) is Function and target.compiled:
            frame = target.callee.body.frame
            is_relaxed = target.compiled.options.get(None, *tf_api.RELAXING_OPTIONS)
            if is_relaxed and any("shape" in each.body.by_name for each in traced_frames(frame)):
                return False  # From the second shape on, a size is `None`.
            reads = [read for name in passed for read in frame.named(name, Tag.FREE)]
            if not all(map(can_be_argument, reads)):
                return False
    return True


def can_predict_on_batch(model: Value, given: Value) -> bool:
    """Whether the model is Keras's, and the input is no dataset or generator.

    Only `predict` goes through those, and only Keras has the other method.
    """
    makers = [term.callee.name for term in definitions(given) if term.tag == Tag.CALL]
    is_sequence = any(type(pointee) is Instance for pointee in given.points_to)
    if is_sequence or is_a(given, STREAMS) or not tf_api.BATCH_ITERATORS.isdisjoint(makers):
        return False
    classes = [pointee.cls for pointee in model.points_to if type(pointee) is Instance]
    return all(map(is_keras_class, classes)) and not is_a(model, (Kind.OPAQUE,))
