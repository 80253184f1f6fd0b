"""Give a TorchScript model the plain tensors that Triton's backend takes and returns.

The wrapper is scripted, since a trace would hold the numbers that go in and come out.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from tensortune.graph.loaders.torch_script import arguments, load_method
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import leaves, mapped, type_name
from tensortune.optimize.pytorch.torchscript_file import part_of
from tensortune.optimize.serving.triton.release import WIDER_FOR_PYTORCH
from tensortune.optimize.types import Arrays, Artifact

FORWARD = """\
def forward(self, {parameters}):
    result = self.model.{method}({arguments})
    return ({outputs},)
"""


class _Code(str):
    """Stands unquoted in the `repr` of a container."""

    def __repr__(self) -> str:
        return str(self)


class _Container(dict[Any, Any]):
    code: str
    """Gives it as one tensor."""


def write_flat(
    model: Artifact, inputs: Sequence[str], outputs: Sequence[str], example: Arrays, path: Path
) -> None:
    """Save the model behind a `forward` that takes and returns flat tensors.

    `inputs` and `outputs` are in the configuration's order.
    """
    module, method = load_method(model.path, model.signature)
    if model.settings.get("eval"):
        module.eval()
    parameters = {name: f"flat_{at}" for at, name in enumerate(inputs)}

    def argument(name: str, leaf: Any) -> _Code:
        if not torch.is_tensor(leaf):
            return _Code(f"{type(leaf).__name__}({parameters[name]})")
        code = parameters[name] if leaf.ndim else f"{parameters[name]}.reshape([])"
        return _Code(f"{code}.to({leaf.dtype})" if type_name(leaf) in WIDER_FOR_PYTORCH else code)

    given = arguments(method, example, {name: spec.dtype for name, spec in model.inputs.items()})
    result = _spelled(method(**given), "result")
    named = {plain_name(name): code for name, code in leaves("output", result)}
    parts = {plain_name(n): named.get(n) or part_of(result, n) for n in model.outputs}
    holder = torch.nn.Module()
    holder.model = module
    flat = torch.jit.script(holder)
    flat.define(
        FORWARD.format(
            parameters=", ".join(parameters.values()),
            method=method.name,
            arguments=", ".join(f"{n}={mapped(n, each, argument)!r}" for n, each in given.items()),
            outputs=", ".join(getattr(parts[name], "code", parts[name]) for name in outputs),
        )
    )
    flat.save(str(path))


def _spelled(value: Any, code: str) -> Any:
    """Return the same containers around the code that gives each leaf with at least one axis."""
    code = f"torch.jit._unwrap_optional({code})"
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        container = _Container({key: _spelled(item, f"{code}[{key!r}]") for key, item in items})
        values = f"{code}.values()" if isinstance(value, dict) else code
        first = next((leaf for _, leaf in leaves("", value)), None)
        container.code = _widened(f"torch.cat([each.flatten() for each in {values}])", first)
        return container
    if isinstance(value, float):
        return f"torch.tensor([{code}], dtype=torch.float64)"
    if not torch.is_tensor(value):
        return f"torch.tensor([{code}])"
    return _widened(f"torch.atleast_1d({code})", value)


def _widened(code: str, value: Any) -> str:
    wider = torch.is_tensor(value) and WIDER_FOR_PYTORCH.get(type_name(value))
    return f"{code}.to(torch.{wider})" if wider else code
