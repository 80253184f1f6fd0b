"""The calls that load or build a whole model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.models.usage import CALLED, KEPT, STORED, model_uses
from tensortune.checker.frameworks.tensorflow.keras import (
    is_keras_class,
    is_keras_model,
    keras_calls,
)
from tensortune.checker.frameworks.tensorflow.tf_api import BUILDER_WORDS, builds_keras_model
from tensortune.checker.frameworks.web.handlers import is_dependency
from tensortune.checker.frontend.ir import SUBCLASS, Tag
from tensortune.checker.loops.invariance import Iteration
from tensortune.checker.semantic.definitions import definitions, use_def_chain
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import calls_named, is_library, library_names, reads_named
from tensortune.checker.semantic.points_to.objects import Class, allocations, is_a
from tensortune.checker.semantic.program import Body, File, Group, Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.uses import aliases_and_containers

WORDS = (*sorted(model_api.LOADER_WORDS), *BUILDER_WORDS)


class Setup(NamedTuple):
    """A call that loads a model, like `load_model(path)`, or builds one, like `Sequential()`."""

    call: Value
    loads: bool

    @property
    def model(self) -> Value:
        """The model that it gives. For `load_weights`, the receiver, wherever that was made."""
        if self.call.method != "load_weights":
            return self.call
        return next(iter(definitions(self.call.receiver)), self.call.receiver)

    @property
    def names(self) -> list[Value]:
        """The arguments that say which model it loads."""
        if not self.loads:
            return []
        arguments = self.call.arguments
        # `pipeline(task, model)` and `torch.hub.load(repository, model)` take two.
        count = 2 if self.call.callee.name in ("pipeline", "load") else 1
        given = [*arguments.positional[:count], arguments.get(None, *model_api.PATH_KEYWORDS)]
        kept = [v for v in given if v and not (v.tag == Tag.CALL and v.callee.name == "device")]
        return [_file_behind(value) for value in kept]

    def runs_in(self, iteration: Iteration) -> list[Value]:
        """Return the calls in an iteration that run the model."""
        done = [(name, term) for name, term in model_uses(self.model) if iteration.runs(term)]
        methods = [term for name, term in done if name in model_api.INFERENCE]
        calls = [call for read in methods for call in read.readers if call.tag == Tag.CALL]
        return calls + [term for name, term in done if name == CALLED]

    def is_run_in(self, iteration: Iteration) -> bool:
        """Whether an iteration runs the model, or FastAPI hands it to a route that may."""
        loop = iteration.loop
        return bool(self.runs_in(iteration)) or (loop.is_handler and is_dependency(loop.frame.body))

    @property
    def is_unused(self) -> bool:
        """Whether it loads a model that goes nowhere."""
        readers = (reader for held in aliases_and_containers(self.model) for reader in held.readers)
        return self.loads and all(r.tag in (Tag.LOOP_PHI, Tag.PHI) for r in readers)

    def is_part_of_model(self, iteration: Iteration) -> bool:
        """Whether a Keras model serves as a layer of a larger one.

        For example:

            for _ in range(depth):
                x = Sequential([Dense(8)])(x)
        """
        runs = self.runs_in(iteration)
        if not is_keras_model(self.call) or any(run.method in model_api.INFERENCE for run in runs):
            return False
        later = calls_named(iteration.loop.frame.body, "Model")
        if any(call.index >= iteration.loop.end for call in later):
            return True
        given = [part for run in runs for part in run.operands[1:2]]
        earlier = [term for part in given for term in use_def_chain(part)]
        if any(term.tag == Tag.CALL and term.callee.name == "Input" for term in earlier):
            return True
        if self.loads:
            return False
        is_kept = any(
            name in (KEPT, STORED) and iteration.runs(t) for name, t in model_uses(self.call)
        )
        has_data = any(
            iteration.loop in iteration.causes(p) or is_a(p, model_api.DATA) for p in given
        )
        return is_kept or not has_data or any(term.tag == Tag.LOOP_PHI for term in earlier)

    def fills_new_model(self, iteration: Iteration) -> bool:
        """Whether it loads weights into a model that the same iteration makes.

        For example:

            model = Sequential(layers)
            model.load_weights(path)
        """
        if self.call.method != "load_weights":
            return False
        receiver = self.call.receiver
        sites = [o.site for o in allocations(receiver, (Kind.KERAS_LAYER,)) if o.site]
        sites += definitions(receiver)
        return any(
            site.merged in (setup.call for setup in setups(site.body)) and iteration.runs(site)
            for site in sites
        )


def _file_behind(value: Value) -> Value:
    """Return the `path` of `open(path).read()`, and any other value as it is."""
    read, *others = definitions(value) or [value]
    if others or read.method != "read" or len(read.inputs) > 1:
        return value
    opened = read.receiver.subject if read.receiver.tag == Tag.ENTER else read.receiver
    is_open = opened.tag == Tag.CALL and opened.callee.name == "open"
    return (is_open and opened.arguments.get(0)) or value


@memoized
def _zoo_words(file: File) -> list[str]:
    """Return the names that a file imports as in `from keras.applications import ResNet50`."""
    imports = file.ir.imports
    return [
        name for _, module, name in imports if name and model_api.is_from_zoo(f"{module}.{name}")
    ]


@memoized
def _model_classes(group: Group) -> list[str]:
    """Return the names of the project's own Keras models."""
    subclasses = [cls for word in BUILDER_WORDS for cls in group.mentioning(SUBCLASS + word)]
    return sorted({cls.name for cls in subclasses if is_keras_class(cls)})


def setup_bodies(group: Group) -> Iterable[Body]:
    """Return the bodies that may load, build or compile a model."""
    words = (*WORDS, *model_api.ZOO_WORDS, *_model_classes(group), "load_weights", "compile")
    bodies = [body for word in words for body in group.mentioning(word)]
    zoos = [b for file in group.files for word in _zoo_words(file) for b in file.mentioning(word)]
    return dict.fromkeys([*bodies, *zoos])


@memoized
def setups(body: Body) -> list[Setup]:
    """Return the calls in a body that load or build a model."""
    found = []
    for call in calls_named(body, *WORDS):
        names = library_names(call.callee)
        is_pickled = "torch.load" in names and _is_model_file(call)
        if is_pickled or any(map(model_api.loads_model, names)):
            found.append(Setup(call, loads=True))
        elif any(map(builds_keras_model, names)):
            found.append(Setup(call, loads=False))
    for call in calls_named(body, *_model_classes(body.file.group)):
        if any(type(o) is Class and is_keras_class(o.body) for o in call.callee.points_to):
            found.append(Setup(call, loads=False))
    loads = [*_zoo_calls(body), *keras_calls(body, "load_weights")]
    return found + [Setup(call, loads=True) for call in loads]


def _zoo_calls(body: Body) -> Iterator[Value]:
    """Yield the calls such as `keras.applications.ResNet50()` and `models.resnet18()`."""
    reads = reads_named(body, *model_api.ZOO_WORDS, *_zoo_words(body.file))
    for read in filter(is_library, reads):
        reads += [reader for reader in read.readers if reader.tag == Tag.ATTR]
        if read.calls and any(map(model_api.is_from_zoo, library_names(read))):
            yield from read.calls


def _is_model_file(load: Value) -> bool:
    """Whether the result of `torch.load`, which reads any data, is used as a model."""
    return any(name in (CALLED, "eval", "load_state_dict") for name, _ in model_uses(load))
