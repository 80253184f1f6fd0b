"""Load an exported program, without running any code that its file holds."""

import json
import re
import shutil
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from packaging.version import Version
from torch.utils._pytree import tree_structure, treespec_dumps

from tensortune.core.errors import UsageError
from tensortune.graph.formats.torch.pt2.reader import OLD_GRAPH
from tensortune.graph.inputs import Array

OLDEST_TORCH = (2, 9)
"""Before it, `module()` has no `check_guards`."""
NEEDED = re.compile(
    r"[^/]+/(archive_\w+|byteorder|\.data/\w+|data/(weights|constants)/[^/]+)"
    r"|version|serialized_(state_dict|constants)\.pt"
)
SIZE = re.compile(
    r"(Symbol\('\w+'|Float\('[-+.e\d]+'|\b(?:[A-Z]\w*|floor|ceiling)\(|\b[a-z_]+=|"
    r"\b(?:True|False|true|false|oo|int_oo|[su]\d+|\d+(?:\.\d+)?)\b|[-+*/<>=(), ])*+"
)
"""What SymPy writes for a size. torch hands such a text to `eval`."""


class Program:
    """A loaded .pt2 file, whose `module` takes and returns flat tuples."""

    def __init__(self, path: Path, name: str | None) -> None:
        if Version(torch.__version__).release < OLDEST_TORCH:
            wanted = ".".join(map(str, OLDEST_TORCH))
            told = f"Running {path} needs torch {wanted} or later, not {torch.__version__}"
            raise UsageError(f"{told}. Upgrade it: pip install 'torch>={wanted}'")
        warnings.simplefilter("ignore")
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "model.pt2")
            self.stored = _write_plain_copy(path, name or "model", copy)
            """The file's JSON."""
            program = _load(copy, path)
        self.module = program.module(check_guards=False)
        placeholders = [node for node in self.module.graph.nodes if node.op == "placeholder"]
        self._examples = [node.meta["val"] for node in placeholders]
        self._are_sizes = [
            "as_name" in str(each.get("user_input")) for each in _inputs(self.stored)
        ]

    def arguments(self, arrays: Iterable[Array]) -> list[Any]:
        """Return the module's arguments, from arrays in the inputs' order."""
        return self.with_constants(map(torch.tensor, arrays))

    def fed(self, values: Iterable[Any]) -> list[Any]:
        """Of one value for each placeholder, return those that are no constants."""
        triples = zip(values, self._are_sizes, self._examples, strict=True)
        return [value for value, is_size, each in triples if is_size or torch.is_tensor(each)]

    def with_constants(self, tensors: Iterable[Any]) -> list[Any]:
        """Return the module's arguments: these tensors, and the constants that were exported."""
        feeds, inputs = iter(tensors), []
        for is_size, example in zip(self._are_sizes, self._examples, strict=True):
            if isinstance(example, torch.Tensor):
                tensor = next(feeds)
                inputs.append(tensor if tensor.dtype == example.dtype else tensor.to(example.dtype))
            else:
                inputs.append(next(feeds).item() if is_size else example)
        return inputs


def _inputs(program: Any) -> list[Any]:
    specs = program["graph_module"]["signature"]["input_specs"]
    return [spec for spec in specs if spec.keys() & {"user_input", "constant_input"}]


def _write_plain_copy(path: Path, name: str, copy: Path) -> Any:
    """Copy an archive without all that torch would run or import, and return its JSON as stored.

    That leaves out libraries, guards, examples and classes. The copy takes and returns flat tuples.
    """
    graph = re.compile(rf"([^/]+)/models/{re.escape(name)}\.json|{OLD_GRAPH}")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        found = next(filter(None, map(graph.fullmatch, source.namelist())))
        stored = json.loads(source.read(found[0]), object_hook=lambda x: _checked(x, path))
        module = dict(stored["graph_module"])
        program, inputs = stored | {"graph_module": module}, _inputs(stored)
        outputs = sum("user_output" in spec for spec in module["signature"]["output_specs"])
        calls = module["module_call_graph"]
        module["module_call_graph"] = [entry | {"signature": None} for entry in calls]
        module["module_call_graph"][0]["signature"] = {
            "inputs": [],
            "outputs": [],
            "in_spec": treespec_dumps(tree_structure(((0,) * len(inputs), {}))),
            "out_spec": treespec_dumps(tree_structure((0,) * outputs)),
        }
        program["guards_code"] = []
        root = found[1]
        target.writestr(f"{root}/models/model.json" if root else OLD_GRAPH, json.dumps(program))
        examples = f"{root}/data/sample_inputs/model.pt" if root else "serialized_example_inputs.pt"
        target.writestr(examples, b"")
        own = re.compile(rf"(?<=/){re.escape(name)}(?=\.pt$|_\w+_config\.json$)")
        needed = filter(NEEDED.fullmatch, source.namelist())
        own_last = sorted(needed, key=lambda each: bool(own.search(each)))
        members = {own.sub("model", each): each for each in own_last}
        for renamed, original in members.items():
            with source.open(original) as old, target.open(renamed, "w", force_zip64=True) as new:
                shutil.copyfileobj(old, new)
    return stored


def _checked(entry: dict[str, Any], path: Path) -> dict[str, Any]:
    if "expr_str" in entry and not SIZE.fullmatch(entry["expr_str"]):
        raise UsageError(f"{path} is not run, as its size {entry['expr_str'][:60]!r} may be code.")
    return entry


def _load(copy: Path, path: Path) -> Any:
    """Load a program, and refuse any pickled class.

    torch falls back on plain `pickle`, which tells of each name before it looks it up.
    """
    is_loading = True

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if is_loading and event == "pickle.find_class":
            raise UsageError(
                f"{path} is not run, as loading it would unpickle {'.'.join(arguments)}, "
                "which could run any code."
            )

    sys.addaudithook(refuse)
    try:
        return torch.export.load(copy)
    finally:
        is_loading = False
