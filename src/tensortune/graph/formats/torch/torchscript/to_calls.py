"""Turn an inlined TorchScript graph, and what is known of its values, into calls."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

import torch

from tensortune.core.names import Names
from tensortune.graph.formats.torch.calls import Body, Call, Script, scope_of
from tensortune.graph.formats.torch.torchscript.inputs import NUMBERS
from tensortune.graph.formats.torch.torchscript.interpreter import (
    Interpreter,
    attribute_name,
    constant_of,
)
from tensortune.graph.formats.torch.torchscript.kernels import changed_positions, schema_of
from tensortune.graph.formats.torch.torchscript.values import (
    LARGEST_KNOWN,
    Sketch,
    is_container,
    sketch,
)
from tensortune.graph.ir import Origin, Port, Tensor

SCALARS = {
    **NUMBERS,
    "NumberType": "float64",
    "ComplexType": "complex128",
    "DeviceObjType": "int64",
}
SUBGRAPHS = {"prim::If": ("then", "else"), "prim::Loop": ("body",)}
MODULE = re.compile(r"([^().][^()]*)\([^()]*\)")
LONGEST_CAUSE = 200


class Translator:
    """Converts one method's graph, after the interpreter has run it."""

    def __init__(self, module: Any, interpreter: Interpreter) -> None:
        self._interpreter, self._names = interpreter, Names()
        self._tensors: dict[int, Tensor] = {}
        self._literals: dict[Tensor, Any] = {}
        """What a constant or a list stands for as an argument."""
        self._containers: set[Tensor] = set()
        self._numbers: set[Tensor] = set()
        self._stored: dict[Hashable, Tensor] = {}
        self._given: set[Tensor] = set()
        self._remarks: list[str] = []
        for name, weight in module.named_parameters():
            self._weight(weight, name, Origin.VARIABLE, True)
        self._is_frozen = not self._stored and not module._c.hasattr("training")
        for name, weight in module.named_buffers():
            self._weight(weight, name, Origin.VARIABLE, False)

    def script(self, graph: Any, ports: list[list[Port]], remarks: list[str]) -> Script:
        packs = []
        for value, own in zip(list(graph.inputs())[1:], ports, strict=True):
            tensors = tuple(port.tensor for port in own)
            if len(own) == 1 and "." not in own[0].name:
                self._note(value, tensors[0])
            elif own:
                name, packed = self._names.unique(own[0].name.partition(".")[0]), self._new(value)
                packs.append(Call(name, "prim::TupleConstruct", tensors, packed, is_made_up=True))
            else:
                self._literal(value, value.debugName(), self._interpreter.seen(value))
        inputs = tuple(port for own in ports for port in own)
        calls = (*packs, *(self._call(node, True) for node in graph.nodes()))
        top = Body("main", calls, tuple(p.tensor for p in inputs), self._get(graph.outputs()))
        results = [each for value in graph.outputs() for each in self._results(value, "output")]
        if self._is_frozen:
            remarks.append(
                "The model is frozen, so it does not say which constants are weights. All "
                "floating-point tensors with more than one element count as parameters."
            )
        if any(call.op.startswith("quantized::") for body in top.bodies() for call in body.calls):
            remarks.append("Quantised layers keep their weights packed. Those are not counted.")
        stored, remarks = tuple(self._stored.values()), remarks + self._remarks
        return Script(
            top, self._containers, self._numbers, inputs, tuple(results), stored, tuple(remarks)
        )

    def _results(self, value: Any, name: str) -> Iterator[Port]:
        node, parts = value.node(), list(value.node().inputs())
        if node.kind() == "prim::TupleConstruct" or (
            node.kind() == "prim::ListConstruct" and len(value.uses()) == 1
        ):
            for index, part in enumerate(parts):
                yield from self._results(part, f"{name}.{index}")
        elif node.kind() == "prim::DictConstruct" and len(value.uses()) == 1:
            for index, (key, part) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
                word = self._interpreter.seen(key)
                yield from self._results(part, f"{name}.{word if isinstance(word, str) else index}")
        elif value.type().kind() != "NoneType":
            yield from (Port(name, tensor, None) for tensor in self._get([value]))

    def _get(self, values: Any) -> tuple[Tensor, ...]:
        """Return the tensors of values. Modules are no tensors, and are left out."""
        return tuple(filter(None, (self._tensors.get(each.unique()) for each in values)))

    def _note(self, value: Any, tensor: Tensor) -> Tensor:
        self._tensors[value.unique()] = tensor
        if is_container(value.type()):
            self._containers.add(tensor)
        elif "Tensor" not in str(value.type()):
            self._numbers.add(tensor)
        return tensor

    def _new(self, *values: Any, origin: Origin = Origin.COMPUTED) -> tuple[Tensor, ...]:
        return tuple(
            self._note(value, Tensor(f"%{value.debugName()}", *self._form(value), origin))
            for value in values
        )

    def _form(self, value: Any) -> tuple[str | None, Any]:
        seen, declared = self._interpreter.seen(value), value.type()
        if isinstance(seen, Sketch):
            return seen.dtype, seen.shape
        if seen is None or declared.kind() in ("NoneType", "StringType"):
            return "uint8", (len(seen.encode()) if isinstance(seen, str) else 0,)
        if declared.kind() == "ListType" and declared.getElementType().kind() in NUMBERS:
            length = len(seen) if isinstance(seen, tuple) else None
            return NUMBERS[declared.getElementType().kind()], (length,)
        return (SCALARS[declared.kind()], ()) if declared.kind() in SCALARS else (None, None)

    def _weight(self, weight: Any, name: str, origin: Origin, is_parameter: bool) -> Tensor:
        form, content = sketch(weight), None
        is_plain = weight.layout is torch.strided and not weight.is_nested
        place = (weight.data_ptr(), weight.stride(), form) if is_plain and weight.numel() else name
        is_readable = is_plain and not weight.is_quantized and weight.numel() <= LARGEST_KNOWN
        if origin is Origin.CONSTANT and is_readable:
            content = str(weight.dtype), form.shape, repr(weight.tolist())
        tensor = Tensor(name, form.dtype, form.shape, origin, is_parameter, content)
        return self._stored.setdefault(place, tensor)

    def _literal(
        self, value: Any, name: str, held: Any, origin: Origin = Origin.CONSTANT
    ) -> Tensor:
        """Return the stored tensor for a constant or an attribute."""
        is_parameter = self._is_frozen and origin is Origin.CONSTANT

        def stored(each: Any, name: str) -> Any:
            if isinstance(each, torch.Tensor):
                is_weight = is_parameter and each.is_floating_point() and each.numel() > 1
                return self._weight(each, name, origin, is_weight)
            if isinstance(each, list | tuple):
                return tuple(stored(item, f"{name}.{i}") for i, item in enumerate(each))
            return each if isinstance(each, int | float | str | None) else f"{name}: {type(each)}"

        literal = str(held) if isinstance(held, torch.device) else stored(held, name)
        if isinstance(literal, Tensor):
            return self._note(value, literal)
        content = repr(literal) if origin is Origin.CONSTANT else None
        dtype, shape = self._form(value)
        tensor = self._stored.setdefault(name, Tensor(name, dtype, shape, origin, content=content))
        if not self._interpreter.may_change(value):
            self._literals[tensor] = literal
        return self._note(value, tensor)

    def _call(self, node: Any, is_outermost: bool) -> Call:
        op, inputs = node.kind(), self._get(node.inputs())
        modules = MODULE.findall(node.getModuleHierarchy())
        scope = scope_of(".".join(m for m in modules if m not in ("UNKNOWN_INSTANCE", "SELF")))
        name = self._names.unique("/".join([*scope, op.partition("::")[2]]))
        if (failure := self._interpreter.failure) and failure[0] is node:
            cause = failure[1].partition("\n")[0][:LONGEST_CAUSE].rstrip(".")
            self._remarks.append(
                f"At these input shapes the model would fail, in `{name}`: {cause}."
            )
        if op == "prim::Constant" or (op == "prim::GetAttr" and not inputs):
            return self._source(node, name, scope, is_outermost)
        if op == "prim::SetAttr" and not inputs[1:]:
            inputs = (self._cell(node), *inputs)
        bodies = []
        for position, inner in enumerate(node.blocks()):
            parameters = self._new(*inner.inputs(), origin=Origin.INPUT)
            calls = tuple(self._call(each, False) for each in inner.nodes())
            part = SUBGRAPHS[op][position] if op in SUBGRAPHS else "body"
            bodies.append(Body(part, calls, parameters, self._get(inner.outputs())))
        outputs, arguments = self._new(*node.outputs()), self._arguments(node)
        if op == "prim::ListConstruct" and not self._interpreter.may_change(node.output()):
            self._literals[outputs[0]] = tuple(arguments.values())
        seen = [
            self._interpreter.seen(each) for each in (*list(node.inputs())[:1], *node.outputs())
        ]
        copies = len({each.is_scattered for each in seen if isinstance(each, Sketch)}) > 1
        is_reached = self._interpreter.is_reached(node)
        return Call(
            name,
            op,
            inputs,
            outputs,
            arguments,
            scope,
            tuple(bodies),
            copies,
            is_reached=is_reached,
        )

    def _source(self, node: Any, name: str, scope: tuple[str, ...], is_outermost: bool) -> Call:
        """Translate a constant or a fetch. Only a stored tensor's first one is its producer."""
        value, op = node.output(), node.kind()
        if op == "prim::Constant":
            tensor = self._literal(value, name, constant_of(node))
        elif (found := self._interpreter.attributes.get(value.unique())) is None:
            return Call(name, op, (), self._new(value), {"name": name}, scope)
        elif attribute_name(node) in self._interpreter.set_attributes:
            return Call(name, op, (self._cell(node),), self._new(value), {}, scope)
        elif isinstance(found.value, torch._C.ScriptModule):
            return Call(name, op, arguments={"name": found.path}, scope=scope)
        else:
            tensor = self._literal(value, found.path, found.value, Origin.VARIABLE)
        is_first = (is_outermost or op == "prim::Constant") and tensor not in self._given
        self._given.add(tensor)
        return Call(name, op, (), (tensor,) if is_first else (), {"name": tensor.name}, scope)

    def _cell(self, node: Any) -> Tensor:
        """Return the stored tensor of an attribute that the model assigns to."""
        owner, name = self._interpreter.seen(node.inputsAt(0)), attribute_name(node)
        path = f"{getattr(owner, 'path', '')}.{name}".lstrip(".")
        held = getattr(getattr(owner, "value", None), name, None)
        if isinstance(held, torch.Tensor):
            return self._weight(held, path, Origin.VARIABLE, False)
        dtype = {bool: "bool", int: "int64", float: "float64"}.get(type(held))
        return self._stored.setdefault(
            path, Tensor(path, dtype, () if dtype else None, Origin.VARIABLE)
        )

    def _arguments(self, node: Any) -> dict[str, Any]:
        schema, values = schema_of(node.schema()), list(node.inputs())
        names = [each.name for each in schema.arguments] if schema else []
        names += map(str, range(len(names), len(values)))
        arguments = {
            name: self._argument(value) for name, value in zip(names, values, strict=False)
        }
        if written := [values[i] for i in changed_positions(node) if i]:
            arguments["out"] = self._get(written)
        if node.hasAttributes():  # Few operators have any, and they are of many kinds.
            arguments["attributes"] = str(node)
        return arguments

    def _argument(self, value: Any) -> Any:
        seen, tensor = self._interpreter.seen(value), self._tensors.get(value.unique())
        if isinstance(seen, int | float | str | None):
            return seen
        if tensor is None:
            return getattr(seen, "path", value.debugName())
        return self._literals.get(tensor, tensor)
