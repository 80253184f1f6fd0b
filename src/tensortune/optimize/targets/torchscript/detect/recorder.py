"""Watch a trace for the moments at which a tensor turns into something that it takes as fixed."""

import dis
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import torch

from tensortune.optimize.pytorch.source import as_tensor
from tensortune.optimize.targets.pytorch import syntax
from tensortune.optimize.targets.pytorch.libraries import TRUSTED, package_of
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.numbers import Numbers
from tensortune.optimize.targets.torchscript.detect.input_dependence import (
    ANYTHING,
    Dependence,
    Dependences,
    tensors_in,
)

BRANCH, LOOP, COUNT, NUMBER, LIST = "a branch", "a loop", "a count", "a number", "a list"
ARRAY = "a NumPy array"
KINDS = {
    **dict.fromkeys("__bool__ is_nonzero equal allclose __contains__".split(), BRANCH),
    **dict.fromkeys("item __int__ __float__ __complex__ __len__".split(), NUMBER),
    **dict.fromkeys("numpy __array__ __dlpack__".split(), ARRAY),
    "__index__": COUNT,
    "tolist": LIST,
}
SPLITS = {"unbind": 1, "split": 2, "chunk": 2}
"""With the position of the axis among their arguments."""
COMPARISONS = "gt ge lt le eq ne __gt__ __ge__ __lt__ __le__ __eq__ __ne__".split()
NEVER_VARY = "dtype device dim ndim is_floating_point".split()
OWN = str(Path(__file__).parents[1])
PASSED_THROUGH = ("torch._tensor", "torch.overrides", "torch.functional")


@dataclass(frozen=True)
class Event:
    """One conversion of a tensor that depends on the inputs to a Python value."""

    line: Line
    kind: str
    dependence: Dependence
    module: str
    """The path of the innermost submodule that was running."""
    code: CodeType
    """Of the outermost running function whose source holds the line."""
    is_trusted: bool
    offset: int = 0
    """Tells the parts of one condition apart."""
    outcome: bool | None = None
    limits: tuple[float, ...] = ()
    """What was compared last."""
    value: float | None = None
    """What sizes alone have given, if it is a single number."""


class Unscriptable(Exception):
    """The line cannot be converted. The message is a clause that says why."""

    def __init__(self, line: Line, clause: str) -> None:
        super().__init__(clause)
        self.line = line


@dataclass
class RetryState:
    """What one attempt at a conversion passes on to the next."""

    static: Collection[Line] = ()
    """Where sizes are taken as fixed."""
    unfolded: set[Line] = field(default_factory=set)
    """Branches that take in the code after them, and loops whose first iteration stands apart."""
    branch_inputs: dict[Any, Any] = field(default_factory=dict)
    """The variables with which a side of a branch was really entered."""
    failed: set[Any] = field(default_factory=set)
    """The sides that have raised an error without those."""
    reached: set[Any] = field(default_factory=set)
    """The sides that the samples take."""
    assumed: Collection[Line] = ()
    """Where sizes give the same in all samples, which the trace is to check."""
    has_numbers: bool = False
    """Whether tensors stand for Python's numbers in more than shapes."""


class Recording(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Sees each torch call of one trace, and holds what rewritten code must share during it."""

    current: "Recording"

    def __init__(self, root: Any, retry: RetryState) -> None:
        super().__init__()
        self.retry = retry
        self.dependences = Dependences()
        self.numbers = Numbers(self.dependences)
        self.faults: list[Any] = []
        """For each assumption outside of blocks, whether it is broken."""
        self._checked: set[object] = set()
        self.events: list[Event] = []
        """What the trace has taken as fixed."""
        self.scripted: list[Event] = []
        self.failures: list[Unscriptable] = []
        self.refused: dict[str, None] = {}
        """Sentences on the inputs for which the trace raises an error."""
        self.discarded: list[Any] = []
        self.visits: Counter[Line] = Counter()
        self.lost: dict[tuple[str, int], Any] = {}
        """Why a variable has no value, by its name and the identity of its cell."""
        self._paths = {id(module): path for path, module in root.named_modules()}
        self._limits: tuple[float, ...] = ()
        Recording.current = self

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        name = func.__self__.__name__ if name == "__get__" else name
        if name in NEVER_VARY or not torch.jit.is_tracing():
            return func(*args, **kwargs)
        if name == "data":  # The tracer would take it for a constant.
            func, name = torch.detach, "detach"
        if args and hasattr(args[0], "joined") and name in ("cat", "concat", "stack"):
            return args[0].joined(func, *args[1:], **kwargs)
        is_wide = False
        if self.retry.has_numbers:
            args, kwargs, is_wide = self.numbers.operands(name, args, kwargs)
        arguments = (*args, *kwargs.values())
        numbers = [each for each in tensors_in(arguments) if not each.dim()]
        uses = [len(jit_ir.value_of(each).uses()) for each in numbers]
        result = func(*args, **kwargs)
        result = result.reshape(()) if is_wide else result
        self.dependences.follow(name, arguments, result)
        self.numbers.follow(name, arguments, result)
        if name in KINDS:
            subject = self._size(args[0], 0) if name == "__len__" else self.dependences.of(args)
            read = partial(args[0].size, 0) if name == "__len__" else lambda: args[0]
            is_one = name == "__len__" or (len(args) == 1 and not args[0].dim())
            outcome = result if KINDS[name] == BRANCH else None
            self.note(KINDS[name], subject, outcome, read if is_one else None)
        elif name in SPLITS:
            self.note(LIST, self.parts(name, args, kwargs))
        elif isinstance(result, torch.Tensor):
            for number, before in zip(numbers, uses, strict=True):
                if number is not result and len(jit_ir.value_of(number).uses()) == before:
                    self.note(NUMBER, self.dependences.of(number), None, partial(as_tensor, number))
        if name in COMPARISONS:
            plains = [each for each in args if isinstance(each, int | float)]
            wide = list(tensors_in(args)) if is_wide else numbers
            self._limits = tuple(map(jit_ir.plain, [*plains, *wide]))
        return result

    def parts(self, name: str, args: Any, kwargs: Any) -> Dependence:
        """Return what the number of pieces of an `unbind`, `split` or `chunk` depends on."""
        rest = [*args[1:], *kwargs.values()]
        if any(isinstance(each, list | tuple) for each in rest) or syntax.unpacks(here()):
            return Dependence()
        axis = args[SPLITS[name]] if len(args) > SPLITS[name] else kwargs.get("dim", 0)
        return self._size(args[0], axis) | self.dependences.of(rest)

    def note(
        self,
        kind: str,
        dependence: Dependence,
        outcome: bool | None = None,
        read: Callable[[], Any] | None = None,
    ) -> None:
        """Record an event, unless it is in torch's own code or in a check.

        `read` gives the single number that the trace takes as fixed.
        """
        if dependence and torch.jit.is_tracing():
            event = self._event(kind, dependence, outcome)
            lines = (Line(f.f_code.co_filename, f.f_lineno) for f in _frames() if not _is_torch(f))
            is_torch = _is_torch(next(_frames()))
            if not is_torch and not any(syntax.is_check(syntax.statement_at(n)) for n in lines):
                if read and dependence.is_on_shapes:
                    number = read() if outcome is None else read().to(torch.bool)
                    event = replace(event, value=jit_ir.plain(number))
                    self._assume(event, number)
                self.events.append(event)

    def _assume(self, event: Event, number: Any) -> None:
        """Let the trace fail where a size gives another number than in all samples."""
        limits = event.limits if event.kind == BRANCH else ()
        key = event.line, event.dependence, limits, event.value
        if event.line in self.retry.assumed and key not in self._checked:
            if isinstance(event.value, bool):  # TorchScript compares no tensor with a bool.
                differs = number.logical_not() if event.value else number
            else:
                differs = number != event.value
            message = f"The sizes at {event.line} differ from those of all verified samples."
            jit_ir.require(jit_ir.graph(), jit_ir.value_of(differs, bool), False, message)
            if not jit_ir.is_in_block():
                self._checked.add(key)
                self.faults.append(differs)

    def must_script(self, kind: str, dependence: Dependence) -> bool:
        """Whether something has to be scripted here. If so, it is recorded."""
        if not dependence or (dependence.is_on_shapes and here() in self.retry.static):
            return False
        self.scripted.append(self._event(kind, dependence))
        return True

    def _size(self, tensor: Any, axis: int) -> Dependence:
        found = self.dependences.of(tensor)
        with jit_ir.paused():
            return found and Dependence(False, frozenset([tensor.size(axis)]), found.is_ragged)

    def _event(self, kind: str, dependence: Dependence, outcome: bool | None = None) -> Event:
        frames, line = list(_frames()), here()
        first = code = frames[0].f_code
        for frame in frames:
            if any(each is first for each in syntax.codes_in(frame.f_code)):
                code = frame.f_code
        owners = (self._paths.get(id(frame.f_locals.get("self"))) for frame in frames)
        module = next((path for path in owners if path is not None), "")
        is_trusted = package_of(frames[0]) in TRUSTED and not dependence.values
        kind = LOOP if kind != ARRAY and syntax.is_loop(line) else kind
        offset = _offset(frames[0])
        return Event(
            line, kind, dependence, module, code, is_trusted, offset, outcome, self._limits
        )


def is_scripted(kind: str, *values: Any) -> bool:
    """Whether these values make the current site dynamic.

    Outside of a trace they never do, so rewritten code does what the original does.
    """
    if not torch.jit.is_tracing() or not any(isinstance(each, torch.Tensor) for each in values):
        return False
    return Recording.current.must_script(kind, Recording.current.dependences.of(*values))


def varying(example: Any, value: Any, dependence: Dependence = ANYTHING) -> Any:
    """Return a tensor like the example for a value of the graph, and record its dependence."""
    tensor = jit_ir.bound(example, value)
    Recording.current.dependences.set(tensor, dependence)
    if isinstance(example, int):
        Recording.current.numbers.add(tensor)
    return tensor


def here() -> Line:
    """Return the first line of the model's statement that is running."""
    frame = next(_frames())
    return syntax.start_of(Line(frame.f_code.co_filename, frame.f_lineno))


def _frames() -> Iterator[FrameType]:
    """Yield the model's stack frames, from the innermost."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "run_traced":
        is_own = frame.f_code.co_filename.startswith(OWN)
        if not is_own and frame.f_globals.get("__name__") not in PASSED_THROUGH:
            yield frame
        frame = frame.f_back


def _offset(frame: FrameType) -> int:
    """Return the running instruction. Python 3.11 moves a warm call from CALL to its PRECALL."""
    is_early = dis.opname[frame.f_code.co_code[frame.f_lasti]] == "PRECALL"
    return frame.f_lasti + 4 if is_early else frame.f_lasti


def _is_torch(frame: FrameType) -> bool:
    """Whether it runs torch's own code, which is traced as it is."""
    return package_of(frame) == "torch"
