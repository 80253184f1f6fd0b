"""List the methods and attributes of a model that callers may use beside `forward`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in
from tensortune.optimize.targets.pytorch.libraries import is_own

FORWARD = re.compile(r"forward\d*")
"""A traced submodule has a numbered one for each further call."""
BOOKKEEPING = ("training", "_is_full_backward_hook")


def methods_of(root: Any) -> list[str]:
    """Return the further methods, as `labels` or `tokenizer.encode`, but no submodule's helpers."""
    called = names_used(root, "prim::CallMethod")
    return [
        f"{path}.{name}".lstrip(".")
        for path, module in _own_modules(root)
        for name in own_methods(module)
        if not FORWARD.fullmatch(name) and not (path and name in called)
        if not name.startswith("_") or not isinstance(module, torch.jit.ScriptModule)
    ]


def own_methods(module: Any) -> list[str]:
    """Return a script's methods, or those of code that `torch.jit.export` marks."""
    if isinstance(module, torch.jit.ScriptModule):
        return list(module._c._method_names())
    exported = torch._jit_internal.FunctionModifiers.EXPORT
    return [
        name
        for name in dir(type(module))
        if getattr(getattr(type(module), name, None), "_torchscript_modifier", None) is exported
    ]


def attribute_names(script: Any) -> list[str]:
    return sorted(set(script._concrete_type.get_attributes()).difference(BOOKKEEPING))


def attributes_of(script: Any) -> dict[str, Any]:
    """Return a script's attributes, but no objects of its own classes, which Python cannot read."""
    found = {}
    for name in attribute_names(script):
        with suppress(RuntimeError):
            found[name] = script._c.getattr(name)
    return found


def public_attributes(root: Any) -> list[str]:
    """Return all attributes of the root, and those of submodules that only callers read."""
    read = names_used(root, "prim::GetAttr")
    return attribute_names(root) + [
        f"{path}.{name}"
        for path, module in _own_modules(root)
        for name in (attribute_names(module) if path else ())
        if name not in read
    ]


def names_used(root: Any, kind: str) -> set[str]:
    """Return the names in all nodes of a kind, in any scripted method."""
    scripts = [each._c for each in root.modules() if isinstance(each, torch.jit.ScriptModule)]
    graphs = [each._get_method(name).graph for each in scripts for name in each._method_names()]
    return {node.s("name") for graph in graphs for node in nodes_in(graph) if node.kind() == kind}


def _own_modules(root: Any) -> Iterator[tuple[str, Any]]:
    for path, module in root.named_modules():
        is_script = isinstance(module, torch.jit.ScriptModule)
        home = module._c._type().qualified_name() if is_script else type(module).__module__
        if is_own(home):
            yield path, module
