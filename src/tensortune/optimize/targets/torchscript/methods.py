"""Keep a model's other methods, and the attributes that callers read, in its frozen module."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import torch
from torch.jit import _recursive

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in
from tensortune.optimize.targets.pytorch.entry_points import (
    attributes_of,
    own_methods,
    public_attributes,
)
from tensortune.optimize.types import Inapplicable


def freeze(module: Any, methods: Sequence[str], attributes: Sequence[str]) -> Any:
    """Freeze a script, and keep these methods and attributes.

    torch cannot keep a submodule's method alone, so such a submodule stays whole.
    """
    whole = {name.rpartition(".")[0] for name in methods if "." in name}
    names = [
        name
        for name in (*methods, *attributes, *sorted(whole))
        if not any(name.startswith(f"{owner}.") for owner in whole)
    ]
    return torch.jit.freeze(module.eval(), names)


def scripted_twin(root: Any, methods: Sequence[str]) -> Any:
    """Return a script with these methods. Of code, it has `forward` only if they call that."""
    if isinstance(root, torch.jit.ScriptModule):
        return root
    try:
        return _scripted(root, methods)
    except Exception as error:
        cause = next(line for line in f"{error}\n?".splitlines() if line.strip()).rstrip(": ")
        raise Inapplicable(f"its exported methods cannot be scripted: {cause}") from error


def _scripted(module: Any, methods: Sequence[str]) -> Any:
    twin = copy.copy(module)
    twin._modules, twin._forward_hooks, twin._forward_pre_hooks = {}, {}, {}
    for name, child in module._modules.items():
        inner = [each.removeprefix(f"{name}.") for each in methods if each.startswith(f"{name}.")]
        with suppress(Exception):  # The methods may not need it.
            twin._modules[name] = torch.jit.script(child)
        if inner and name not in twin._modules:
            twin._modules[name] = _scripted(child, inner)

    def stubs(owner: Any) -> list[Any]:
        return [_recursive.make_stub_from_method(owner, name) for name in own_methods(owner)]

    return _recursive.create_script_module(twin, stubs, share_types=False)


def require_no_writes(twin: Any, methods: Sequence[str]) -> None:
    """Decline if a method uses an attribute that is written, as a trace holds its own copy.

    Freezing leaves just those attributes in the graph.
    """
    own = [name for name in methods if "." not in name]
    owners = [(torch.jit.freeze(twin.eval(), own), own)] if own else []
    for path, _, name in (each.rpartition(".") for each in methods if "." in each):
        owners.append((torch.jit.freeze(attrgetter(path)(twin).eval(), [name]), [name]))
    for owner, names in owners:
        for name in names:
            graph = owner._c._get_method(name).graph
            for node in nodes_in(graph):
                if node.kind() in ("prim::GetAttr", "prim::SetAttr"):
                    raise Inapplicable(
                        f"`{node.s('name')}`, which `{name}` uses, is changed by a method, "
                        "and a traced `forward` would not follow that"
                    )


def members_of(twin: Any, methods: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the attributes and the definitions by which another module stands in for a script."""
    children = {n.partition(".")[0] for n in (*methods, *public_attributes(twin)) if "." in n}
    members = {name: getattr(twin, name) for name in children} | {"original_": twin}
    types = twin._concrete_type.get_attributes()
    for name, value in attributes_of(twin).items():
        if "__torch__" not in str(types[name][0]):
            members[name] = torch.jit.Attribute(value, types[name][0])
    return members, [_forwarding_method(twin, name) for name in methods if "." not in name]


def _forwarding_method(twin: Any, name: str) -> str:
    arguments = twin._c._get_method(name).schema.arguments[1:]
    parameters = "".join(
        f", {each.name}: {each.type.annotation_str}"
        + (f" = {each.default_value!r}" if each.has_default_value() else "")
        for each in arguments
    )
    passed = ", ".join(f"{each.name}={each.name}" for each in arguments)
    return f"def {name}(self{parameters}):\n    return self.original_.{name}({passed})\n"
