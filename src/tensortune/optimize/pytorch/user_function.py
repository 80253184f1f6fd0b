"""Get a module, and its examples, from `file.py:function`."""

import contextlib
import importlib
import importlib.util
import inspect
import random
import sys
import traceback
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.references import FUNCTION

EXPECTED = "a torch.nn.Module, or a module and its example inputs"


def seed() -> None:
    """Seed all generators, so that each process builds the module with the same random weights."""
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)


@cache
def build_module(reference: Path) -> tuple[Any, Any]:
    """Return the module and its examples, which may be None."""
    found = FUNCTION.fullmatch(str(reference))
    assert found
    file = Path(found["file"])
    if not file.is_file():
        raise UsageError(f"{file}: no such file.")
    with _as_script(file, f"Importing {file}"):
        namespace = _import(file.absolute())
    function = _function(namespace, file, found["function"])
    with _as_script(file, str(reference)):
        result = function if isinstance(function, torch.nn.Module) else function()
    parts = result if isinstance(result, tuple | list) and len(result) == 2 else (result, None)
    if not isinstance(parts[0], torch.nn.Module):
        kind = type(result).__name__
        if isinstance(result, tuple | list):
            kind = f"({', '.join(type(each).__name__ for each in result)})"
        raise UsageError(f"{reference} must return {EXPECTED}, but returned {kind}.")
    module = _unwrapped(parts[0]).cpu()
    module.eval()  # An override of `train` may not return the module.
    return module, parts[1]


def explain(error: BaseException, folder: Path) -> str:
    """Name the error, and the innermost line below `folder` that led to it."""
    message = str(error).strip()
    if "TorchScript" in message:  # Its own traceback comes first.
        cause = message.rpartition("\n")[2]
    else:
        cause = " ".join(f"{type(error).__name__}: {message}".split()).removesuffix(":")
    lines = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(folder.absolute())
        if "site-packages" not in Path(frame.filename).parts
        if Path(frame.filename).parent != Path(__file__).parent
    ]
    return cause[:400].removesuffix(".") + "".join(lines[-1:])


@contextlib.contextmanager
def _as_script(file: Path, doing: str) -> Iterator[None]:
    """Run the user's code as a script, and turn its errors into a `UsageError`.

    It may train, parse arguments or change folders. It gets one thread, as sums depend on their
    number.
    """
    arguments, threads = sys.argv, torch.get_num_threads()
    sys.argv, sys.dont_write_bytecode = [str(file)], True
    torch.set_num_threads(1)
    seed()
    try:
        with torch.enable_grad(), contextlib.chdir("."):
            yield
    except (Exception, SystemExit) as error:
        raise UsageError(f"{doing} failed: {explain(error, file.parent)}.") from error
    finally:
        sys.argv = arguments
        torch.set_num_threads(threads)


def _import(file: Path) -> Any:
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path[:0] = dict.fromkeys([str(root), str(file.parent)])
    sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    if root != file.parent:  # Its imports may be relative.
        return importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))
    stem = "".join(letter if letter.isalnum() else "_" for letter in file.stem).strip("_")
    name = stem if stem.isidentifier() else f"model_{stem}"
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = namespace = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(namespace)
    return namespace


def _function(namespace: Any, file: Path, name: str | None) -> Any:
    function = getattr(namespace, name or "", None)
    if function is None:
        own = [
            key
            for key, value in vars(namespace).items()
            if getattr(value, "__module__", None) == namespace.__name__
            if not key.startswith("_") and callable(value) and not _required(value)
        ]
        fault = f"{file} has no function named {name}." if name else f"{file} needs a function."
        advice = f" Name one that returns {EXPECTED}, as in {file}:{(own or ['build'])[0]}."
        choices = f" Candidates: {listed(own, 12)}." if own else ""
        raise UsageError(fault + (did_you_mean(name or "", own) or advice) + choices)
    if not callable(function):
        raise UsageError(f"{file}:{name} is no function, but of type {type(function).__name__}.")
    if required := _required(function):
        raise UsageError(f"{file}:{name} must take no arguments, but needs {listed(required)}.")
    return function


def _required(function: Any) -> list[str]:
    if isinstance(function, torch.nn.Module):
        return []
    with contextlib.suppress(ValueError):  # Built-in classes have no signature.
        return [
            name
            for name, each in inspect.signature(function).parameters.items()
            if each.default is each.empty
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
    return []


def _unwrapped(module: Any) -> Any:
    """Take off `torch.compile` and `DataParallel`, at any depth."""
    if isinstance(module, torch.jit.ScriptModule):
        return module
    if isinstance(module, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    if "_orig_mod" in module._modules:
        return _unwrapped(module._orig_mod)
    vars(module).pop("_compiled_call_impl", None)
    if plain := getattr(vars(module).get("forward"), "_torchdynamo_orig_callable", None):
        module.forward = plain
    for name, child in module._modules.items():
        module._modules[name] = None if child is None else _unwrapped(child)
    return module
