"""Turn `NodeDef`s into ops. Calls are inlined under the names that TensorFlow gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf import scopes
from tensortune.graph.formats.tf.attributes import decode, dtype_name
from tensortune.graph.formats.tf.functions import WHILES, Library
from tensortune.graph.formats.tf.ops import Body, Op, Ref, node_names
from tensortune.graph.formats.tf.references import node_name, split
from tensortune.graph.formats.tf.schemas import definition
from tensortune.graph.ir import MAX_NODES

PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
NEXT_ITERATIONS = ("NextIteration", "RefNextIteration")
MERGES = ("Merge", "RefMerge")


MAX_OUTPUTS = 4 * MAX_NODES


@dataclass
class Environment:
    """The top graph, or one use of a function."""

    body: Body
    prefix: str = ""
    scope: tuple[str, ...] = ()
    is_call: bool = False
    gate: Op | None = None
    """What a call waits for, and so all within it."""
    ops: dict[str, Op] = field(default_factory=dict)
    fed: dict[tuple[str, str, int], Ref] = field(default_factory=dict)


class Outputs:
    """Lays out each op's output arguments, which may be lists, as one list."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0
        self._arguments: dict[Op, dict[str, range]] = {}
        self._guessed: dict[tuple[Op, str, int], int] = {}

    def declare(self, op: Op, arguments: list[tuple[str, int | str, str]] | None = None) -> None:
        """Give an op its outputs' types, by its definition or else by `arguments`."""
        known = definition(op.type)
        if arguments is None and known is None:
            return
        places = self._arguments[op] = {}
        for name, kind, length in arguments or (known.outputs if known else ()):
            types = op.attrs.get(kind) if isinstance(kind, str) else kind
            start = len(op.dtypes)
            if isinstance(types, tuple):
                op.dtypes += map(dtype_name, types)
            else:
                self._add(op, dtype_name(types), op.attrs.get(length, 1))
            places[name] = range(start, len(op.dtypes))

    def _add(self, op: Op, dtype: str | None, count: object) -> None:
        if not isinstance(count, int) or not 0 <= count <= MAX_OUTPUTS - self._count:
            raise UsageError(f"{self._path} is damaged: {op.name} has {count} outputs.")
        self._count += count
        op.dtypes += [dtype] * count

    def find(self, op: Op, argument: str, index: int) -> Ref | None:
        if op not in self._arguments:  # An unknown operator has the outputs that others use.
            if argument:
                index = self._guessed.setdefault((op, argument, index), len(op.dtypes))
            self._add(op, None, max(0, index + 1 - len(op.dtypes)))
            return op, index
        places = self._arguments[op].get(argument, ()) if argument else range(len(op.dtypes))
        return (op, places[index]) if index < len(places) else None


class Inliner:
    """Resolves the references of a graph's nodes, and expands the functions that they run."""

    def __init__(self, library: Library) -> None:
        self.library, self.path = library, library.path
        self.names = node_names()
        self._outputs = Outputs(self.path)
        self._forwards: dict[Ref, Ref] = {}
        self._calls: set[Op] = set()

    def inline(
        self, nodes: Sequence[Any], fed: Mapping[str, str | None], fetched: Sequence[str]
    ) -> tuple[Body, dict[str, Op]]:
        """Return the graph, and the placeholder of each fed tensor. `fed` has their types."""
        self.library.check_extent(nodes)
        top = Environment(Body("main"))
        ops, placeholders = self._declare(nodes, top), {}
        for tensor, dtype in fed.items():
            op = top.ops.get(node_name(tensor))
            if op is None or op.type not in PLACEHOLDERS:  # Any tensor can be fed.
                op = Op(self.names.unique(tensor), "Placeholder", dtypes=[dtype])
                top.body.ops.append(op)
            placeholders[tensor], top.fed[split(tensor)] = op, (op, 0)
        self._connect(ops, top)
        for tensor in fetched:
            top.body.outputs.append(self._find(tensor, top, "an output"))
        used = {other for op in ops for other in op.needs()}
        kept = {op for op, _ in top.body.outputs} or set(ops) - used
        self._drop_calls(top.body, kept)
        return top.body, placeholders

    def _declare(self, nodes: Sequence[Any], env: Environment) -> list[Op]:
        ops, names = [], {node.name for node in nodes}
        for node in nodes:
            name, kind, attr = node.name, node.op, node.attr
            if not kind:
                raise UsageError(f"{self.path} is damaged: its node {name!r} has no operator.")
            attrs = dict(known.defaults) if (known := definition(kind)) else {}
            if kind == "Const":
                attrs["dtype"] = attr["value"].tensor.dtype or attr["dtype"].type
            else:
                attrs |= {key: decode(attr[key]) for key in attr if not key.startswith("_")}
            inner = scopes.scope_of(name, kind, names)
            scope = env.scope + inner if env.is_call else scopes.within(env.scope, inner)
            op = Op(self.names.unique(env.prefix + name or kind), kind, scope, attrs, proto=node)
            named = None
            if functions := list(self.library.functions_of(node).values()):
                named = [(arg.name, arg.type, "") for arg in functions[-1].signature.output_arg]
                op.attrs["T" if kind in WHILES else "Tout"] = tuple(each[1] for each in named)
            self._outputs.declare(op, None if known else named)
            env.ops.setdefault(name, op)
            ops.append(op)
        return ops

    def _connect(self, ops: list[Op], env: Environment) -> None:
        for op in ops:
            for reference in op.proto.input:
                if reference.startswith("^"):
                    op.after.append(self._named(reference, env, op.name))
                    continue
                ref = self._find(reference, env, op.name)
                is_back_edge = op.type in MERGES and ref[0].type in NEXT_ITERATIONS
                (op.returning if is_back_edge else op.inputs).append(ref)
            if env.gate and not any(each.proto for each in op.needs()):
                op.after.append(env.gate)
            for branch, function in self.library.functions_of(op.proto).items():
                if branch:
                    inner = Environment(Body(branch), f"{op.name}/{branch}/", op.scope)
                    inner.body.arguments, inner.body.outputs, targets = self._use(function, inner)
                    inner.body.targets += targets
                    op.bodies.append(inner.body)
                else:
                    self._inline_call(op, function, env.body)
            env.body.ops.append(op)

    def _inline_call(self, call: Op, function: Any, body: Body) -> None:
        env = Environment(body, f"{call.name}/", call.scope, is_call=True)
        if call.after:
            name = self.names.unique(f"Func/{call.name}/input_control_node")
            env.gate = Op(name, "NoOp", call.scope, after=call.after)
            body.ops.append(env.gate)
        arguments, results, targets = self._use(function, env)
        if len(arguments) != len(call.inputs):
            wanted = f"{len(arguments)} inputs, not {len(call.inputs)}"
            raise UsageError(f"{self.path} is damaged: {call.name} must have {wanted}.")
        self._forwards.update(zip(((each, 0) for each in arguments), call.inputs, strict=True))
        self._forwards.update(zip(call.outputs(), results, strict=True))
        call.inputs, call.after = results, targets or ([env.gate] if env.gate else [])
        body.targets += targets
        self._calls.add(call)

    def _use(self, function: Any, env: Environment) -> tuple[list[Op], list[Ref], list[Op]]:
        """Add a function's nodes. Return its arguments, results and control outputs."""
        signature, arguments = function.signature, []
        ops = self._declare(function.node_def, env)
        for each in signature.input_arg:
            name = self.names.unique(env.prefix + each.name)
            arguments.append(Op(name, "_Arg", dtypes=[dtype_name(each.type)]))
            env.fed[each.name, "", 0] = arguments[-1], 0
            env.ops.setdefault(each.name, arguments[-1])
        self._connect(ops, env)
        user = signature.name
        results = [
            self._find(function.ret.get(a.name, ""), env, user) for a in signature.output_arg
        ]
        targets = [self._named(name, env, user) for name in sorted(function.control_ret.values())]
        return arguments, results, targets

    def _named(self, reference: str, env: Environment, user: str) -> Op:
        node = node_name(reference)
        if node in env.ops:
            return env.ops[node]
        raise UsageError(f"{self.path} has no node {node!r}, which {user} needs.")

    def _find(self, reference: str, env: Environment, user: str) -> Ref:
        node, argument, index = parts = split(reference)
        if parts in env.fed:
            return env.fed[parts]
        if node in env.ops and (ref := self._outputs.find(env.ops[node], argument, index)):
            return ref
        raise UsageError(f"{self.path} has no tensor {reference!r}, which {user} needs.")

    def _drop_calls(self, top: Body, fetched: set[Op]) -> None:
        """Let the readers of each inlined call read its results directly.

        As in TensorFlow, a call that is fetched or waited for leaves a node with its name.
        """
        for body in top.bodies():
            awaited = {other for op in body.ops for other in op.after}
            dropped = self._calls.intersection(body.ops) - fetched - awaited
            body.ops = [op for op in body.ops if op not in dropped]
            body.targets = [op for op in body.targets if op not in dropped and op.type != "_Arg"]
            if body is not top:
                body.outputs = list(map(self._forwarded, body.outputs))
            for op in body.ops:
                if op in self._calls:
                    op.type, op.attrs = "IdentityN", {}
                    if op not in fetched:
                        op.type, op.inputs, op.dtypes = "NoOp", [], []
                op.inputs = list(map(self._forwarded, op.inputs))
                op.after = [other for other in op.after if other.type != "_Arg"]

    def _forwarded(self, ref: Ref) -> Ref:
        passed: set[Ref] = set()
        while ref in self._forwards:
            if ref in passed:
                raise UsageError(f"{self.path} is damaged: {ref[0].name} only passes on itself.")
            passed.add(ref)
            ref = self._forwards[ref]
        self._forwards.update(dict.fromkeys(passed, ref))
        return ref
