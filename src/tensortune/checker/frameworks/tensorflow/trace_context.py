"""Whether code runs only while TensorFlow traces it."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.frameworks.tensorflow.keras import owns_variables
from tensortune.checker.frontend.ir import Block, Scope, Tag
from tensortune.checker.loops.loops import Loop
from tensortune.checker.semantic.callers import calls_around
from tensortune.checker.semantic.calls import decorations, targets_into
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import importers
from tensortune.checker.semantic.path_conditions import guards
from tensortune.checker.semantic.points_to.objects import Compiled, Holds, constants, is_a
from tensortune.checker.semantic.program import Body, File, Frame
from tensortune.checker.semantic.query.memo import fixpoint, memoized


def is_compiled(frame: Frame) -> Holds:
    """Whether the call that opened the frame goes through a `tf.function`."""
    assert frame.entry is not None
    targets = targets_into(frame.entry.call, frame.body)
    return Holds.of(target.compiled is not None for target in targets)


def is_traced(body: Body) -> Holds:
    """Whether the body runs only while TensorFlow traces it."""
    return Holds.of(_tracings(body))


@fixpoint(())
def _tracings(body: Body) -> tuple[bool, ...]:
    """Return True for the ways to run a body that are traced, and False for those that are not."""
    if body.scope != Scope.FUNCTION:
        return (False,)
    decorated = decorations(body)
    found = {type(o) is Compiled for o in decorated[-1].points_to} if decorated else set()
    if found == {True}:
        return (True,)
    found.discard(False)
    if body.name in tf_api.TRACED_METHODS and body.owner and owns_variables(body.owner):
        return (True, False)
    for call in calls_around(body.definition):
        is_step = call.method in tf_api.DATASET_STEPS and is_a(call, (Kind.DATASET,))
        if is_step or tf_api.COMPILERS.intersection(api_names(call)):
            found.add(True)
        elif tf_api.GRAPH_CALLBACK_TAKERS.intersection(api_names(call)):
            found.update(_tracings(call.body))
    for call in body.callers or ():
        for target in targets_into(call, body):
            if len(found) < 2:
                found.update((True,) if target.compiled else _tracings(call.body))
    return tuple(found) if found or body.callers else (False,)


@memoized
def runs_functions_eagerly(file: File) -> bool:
    """Whether the file, or one that imports it, turns tracing off for good."""
    switches = [
        call
        for name in ("run_functions_eagerly", "experimental_run_functions_eagerly")
        for other in file.group.files_mentioning(name)
        if other is file or other in importers(file)
        for body in other.mentioning(name)
        if body.parent is None or body.callers
        for read in body.frame.named(name, Tag.ATTR)
        for call in read.readers
        if call.method == name and len(call.inputs) == 2
    ]
    return bool(switches) and all(
        constants(call.argument(0)) == [True] and not any(guards(call)) for call in switches
    )


def becomes_graph_loop(loop: Loop) -> bool:
    """Whether tracing turns the loop into one of the graph, whose counters are tensors.

    For example:

        for i in tf.range(n): ...
        for batch in dataset: ...
    """
    subject = loop.iterable
    if loop.region and loop.region.kind == Block.WHILE:
        subject = loop.frame.value(loop.region.control)
    if subject is None or loop.region is None:
        return True
    sources = [subject]
    if subject.tag == Tag.CALL and subject.callee.name in ("enumerate", "zip", "range"):
        sources += subject.arguments.positional
    kinds = (Kind.TENSOR, Kind.TENSORS, Kind.VARIABLE, Kind.DATASET, Kind.DATA_ITERATOR)
    return any(is_a(source, kinds) for source in sources)
