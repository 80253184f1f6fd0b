"""What a PyTorch dataset does for each item."""

from collections.abc import Iterator

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.memoization import is_memoized, may_run_once
from tensortune.checker.semantic.calls import targets
from tensortune.checker.semantic.classes import class_members, mro
from tensortune.checker.semantic.list_elements import PICKS, expressions, items
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Instance,
    constants,
    external_names,
)
from tensortune.checker.semantic.program import Frame, Value
from tensortune.checker.semantic.reachability import frames_below, project_calls


def has_no_workers(loader: Value) -> bool:
    """Whether `num_workers` is shown to be missing or 0."""
    given = [target.arguments for target in targets(loader)]
    counts = [each.get(torch_api.WORKERS_POSITION, "num_workers") for each in given]
    is_zero = all(count is None or set(constants(count) or ()) == {0} for count in counts)
    return is_zero and not any(each.spread for each in given)


def item_reader(dataset: Value) -> str | None:
    """Return what reads or decodes a file for each item, where a worker could do that.

    For example:

        def __getitem__(self, index):
            return Image.open(self.paths[index])
    """
    return next(_readers(dataset, set()), None)


def _readers(dataset: Value, seen: set[Value]) -> Iterator[str]:
    if dataset in seen:
        return
    seen.add(dataset)
    for pointee in dataset.points_to:
        if type(pointee) is Instance:
            yield from _own_readers(pointee, seen)
        elif type(pointee) is Allocation:
            yield from _file_datasets([pointee.maker or ""])
    for term in expressions(dataset):
        view = term.base if term.tag in PICKS else term
        if view.tag == Tag.CALL and view.callee.name in torch_api.DATASET_VIEWS:
            whole = view.arguments.get(0, "dataset", "datasets")
            for part in items(whole) or [whole] if whole else ():
                yield from _readers(part, seen)


def _file_datasets(names: list[str]) -> list[str]:
    lasts = [name.rpartition(".")[2] for name in names if name.startswith("torchvision.")]
    return [name for name in lasts if name in torch_api.FILE_DATASETS]


def _own_readers(dataset: Instance, seen: set[Value]) -> Iterator[str]:
    """Yield the readers in the `__getitem__` of a project's class, and of the datasets it wraps."""
    members = class_members(dataset.cls, "__getitem__", exact=dataset.exact)
    getters = [method.frame for member in members if (method := member.defined_function)]
    frames = _per_item(getters)
    calls = [call for frame in frames for call in frame.tagged(Tag.CALL) if not is_dead(call)]
    if any(map(moves_to_device, calls)):  # A forked worker cannot use CUDA.
        return
    if not getters or any(call.method in ("__getitem__", "loader") for call in calls):
        yield from _file_datasets(list(mro(dataset.cls).outside))
    yield from (name for call in calls if (name := _reader(call)) and not may_run_once(call))
    for item in (item for getter in getters for item in getter.tagged(Tag.ITEM)):
        if item.base.tag == Tag.ATTR and not may_run_once(item):
            yield from _readers(item.base, seen)


def _per_item(getters: list[Frame]) -> list[Frame]:
    """Return the functions that run for each item, leaving out what is cached."""
    uncached = [getter for getter in getters if not is_memoized(getter.body)]
    starts = [call for getter in uncached for call in project_calls(getter)]
    return [*uncached, *frames_below(starts, _runs_each_time)]


def _runs_each_time(frame: Frame) -> bool:
    return not is_memoized(frame.body) and not (frame.entry and may_run_once(frame.entry.call))


def moves_to_device(call: Value) -> bool:
    """Whether it is a call such as `x.cuda()`, `x.to(device)` or `zeros(n, device="cuda")`."""
    given = call.arguments.get(0 if call.method == "to" else None, "device")
    label = str(given.literal).lower() if given else ""
    return call.method == "cuda" or "device" in label or label.startswith("cuda")


def _reader(call: Value) -> str | None:
    """Return the name of a call that reads a file."""
    if call.method in torch_api.READING_METHODS:
        return call.method
    names = torch_api.FILE_READERS.intersection(external_names(call.callee))
    mode = call.arguments.get(1, "mode") if names else None
    is_written = mode and mode.tag == Tag.CONST and str(mode.literal).startswith(("w", "a", "x"))
    return min(names).removeprefix("builtins.") if names and not is_written else None
