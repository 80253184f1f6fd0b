"""Find the ways to call a SavedModel beside the signature that is optimised."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tensortune.graph.formats.tf.functions import CALLS
from tensortune.graph.formats.tf.roles import TABLES, VARIABLES
from tensortune.optimize.targets.tensorflow.ir.editor import needed
from tensortune.optimize.targets.tensorflow.ir.nodes import make_node, with_bodies
from tensortune.optimize.targets.tensorflow.passes.freeze import WRITES

KERAS = "_tf_keras"
"""How the kinds of its objects start. Their functions are for rebuilding the layers."""


@dataclass
class EntryPoints:
    """A model's other signatures, functions and attributes, by how each can be kept."""

    aliases: list[str] = field(default_factory=list)
    """Signatures that are the optimised one under another name."""
    endpoints: list[str] = field(default_factory=list)
    """Functions of the loaded object that are the same too, such as Keras's `serve`."""
    attributes: list[str] = field(default_factory=list)
    """Its assets, and its variables that the signature does not read."""
    others: list[str] = field(default_factory=list)
    writers: list[str] = field(default_factory=list)
    """The others that may change what the optimised signature reads."""


def entry_points(model: Any, meta: Any, name: str) -> EntryPoints:
    """Classify all beside the signature `name`, which is in the `MetaGraphDef` `meta`."""
    found, objects = EntryPoints(), _Objects(meta)
    own, reads = meta.signature_def[name], _state(_served(meta, name))
    for key, other in sorted(meta.signature_def.items()):
        if key == name or key.startswith("__"):
            continue
        keys = [(set(each.inputs), set(each.outputs)) for each in (own, other)]
        is_twin = objects.wrapped(name) and objects.wrapped(key) == objects.wrapped(name)
        is_same = (other.inputs, other.outputs) == (own.inputs, own.outputs)
        if is_same or (is_twin and keys[0] == keys[1]):
            found.aliases.append(key)
        else:
            nodes = _served(meta, key)
            found.others.append(key)
            if _writes(nodes, meta) and reads & _state(nodes):
                found.writers.append(key)
    if objects.nodes:
        objects.sort_into(found, name)
    graphs = (each.meta_info_def.tags for each in model.meta_graphs if each != meta)
    found.others += [f"the graph tagged {'+'.join(tags)}" for tags in graphs]
    return found


def _served(meta: Any, name: str) -> list[Any]:
    outputs = meta.signature_def[name].outputs.values()
    parts = [part.name for each in outputs for part in (each, *each.composite_tensor.components)]
    parts += [each.coo_sparse.values_tensor_name for each in outputs]
    return needed({node.name: node for node in meta.graph_def.node}, parts)


def _state(nodes: list[Any]) -> set[str]:
    return {node.name for node in nodes if node.op in (*VARIABLES, *TABLES)}


def _writes(nodes: list[Any], meta: Any) -> bool:
    return any(WRITES.fullmatch(node.op) for node in with_bodies(nodes, meta.graph_def.library))


class _Objects:
    """What `tf.saved_model.load` gives. A model of TensorFlow 1 has none."""

    def __init__(self, meta: Any) -> None:
        self._meta, self.nodes = meta, meta.object_graph_def.nodes
        self._functions = {each.signature.name: each for each in meta.graph_def.library.function}
        top = self._children(0) if self.nodes else {}
        self._signatures = self._children(top["signatures"]) if "signatures" in top else {}

    def wrapped(self, signature: str) -> str | None:
        """Return the function to which a signature only hands its inputs on."""
        if signature not in self._signatures:
            return None
        body = self._functions[self._traces(self._signatures[signature])[0]].node_def
        calls = [node for node in body if node.op not in ("Identity", "NoOp")]
        is_plain = len(calls) == 1 and calls[0].op in CALLS
        return calls[0].attr["f"].func.name if is_plain else None

    def sort_into(self, found: EntryPoints, signature: str) -> None:
        """Classify the public functions and attributes of the loaded object."""
        top, inner = self._children(0), self.wrapped(signature)
        own = self._signatures.get(signature)
        reads = set() if own is None else self._captured(own)
        default = top.get("_default_save_signature")
        is_usual = default is not None and self._traces(default) == [inner]
        for path, number in self._public("", 0, {0}):
            traces, kind = self._traces(number), self.nodes[number].WhichOneof("kind")
            is_keras_call = path == "__call__" and self._is_keras(0)
            if "." not in path and traces and (traces == [inner] or (is_keras_call and is_usual)):
                found.endpoints.append(path)
            elif traces:
                if path not in found.others:
                    found.others.append(path)
                calls = [make_node(trace, trace) for trace in traces]
                writes = not is_keras_call and _writes(calls, self._meta)
                if writes and reads & self._captured(number):
                    found.writers.append(path)
            elif "." not in path and kind in ("asset", "variable") and number not in reads:
                found.attributes.append(path)

    def _public(self, prefix: str, owner: int, seen: set[int]) -> Iterator[tuple[str, int]]:
        for name, number in self._children(owner).items():
            is_private = name.startswith("_") and name != "__call__"
            is_bookkeeping = name in ("signatures", "keras_api") or name.startswith("call_and_")
            if not is_private and not is_bookkeeping:
                yield prefix + name, number
                is_object = self.nodes[number].HasField("user_object")
                if is_object and number not in seen and not self._is_keras(number):
                    seen.add(number)
                    yield from self._public(f"{prefix}{name}.", number, seen)

    def _children(self, number: int) -> dict[str, int]:
        return {each.local_name: each.node_id for each in self.nodes[number].children}

    def _is_keras(self, number: int) -> bool:
        return bool(self.nodes[number].user_object.identifier.startswith(KERAS))

    def _traces(self, number: int) -> list[str]:
        node = self.nodes[number]
        bare = node.bare_concrete_function.concrete_function_name
        return [bare] if bare else list(node.function.concrete_functions)

    def _captured(self, number: int) -> set[int]:
        functions = self._meta.object_graph_def.concrete_functions
        return {each for name in self._traces(number) for each in functions[name].bound_inputs}
