"""Build small models in the IR by hand, and random ones."""

from pathlib import Path

from hypothesis import strategies as st

from tensortune.graph.analyze import explain_model
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Graph, Model, Node, Origin, Port, Role, Runtime, Tensor

PLAIN = Runtime("Plain", False, False, False, lambda chain: False)
CLEVER = Runtime("Clever", True, True, True, lambda chain: True)


class Builder:
    def __init__(self, stored=None):
        self.nodes, self.ports = [], []
        self.stored = [] if stored is None else stored

    def input(self, name, shape=(8, 16), dtype="float32", first="batch"):
        tensor = Tensor(name, dtype, shape, Origin.INPUT)
        self.ports.append(Port(name, tensor, (first, *shape[1:])))
        return tensor

    def weight(self, shape=(16, 16), origin=Origin.CONSTANT, content=None):
        name = f"weight{len(self.stored)}"
        self.stored.append(Tensor(name, "float32", shape, origin, content is None, content))
        return self.stored[-1]

    def add(self, name, role, *inputs, shape=None, dtype="float32", op=None, **fields):
        output = Tensor(name + ":0", dtype, shape or inputs[0].shape)
        self.nodes.append(Node(name, op or role.name.title(), role, inputs, (output,), **fields))
        return output

    def product(self, name, rows, weight=None, **fields):
        weight = weight or self.weight((rows.shape[-1], 16))
        count = rows.elements * weight.shape[1]
        shape = (rows.shape[0], weight.shape[1])
        return self.add(name, Role.MATMUL, rows, weight, shape=shape, multiply_adds=count, **fields)

    def lookup(self, name, ids, width=4):
        table = self.weight((100, width))
        return self.add(name, Role.LOOKUP, table, ids, shape=(ids.shape[0], width))

    def concat(self, name, *parts):
        shape = (parts[0].shape[0], sum(part.shape[1] for part in parts))
        return self.add(name, Role.CONCAT, *parts, shape=shape)

    def graph(self, *outputs, name="main", **fields):
        inputs = tuple(port.tensor for port in self.ports)
        return Graph(name, tuple(self.nodes), inputs, outputs, **fields)

    def model(self, *outputs, runtime=PLAIN, **fields):
        results = tuple(Port(each.name, each, each.shape) for each in outputs)
        graph, stored = self.graph(*outputs, **fields), tuple(self.stored)
        return Model(Path("m.onnx"), "onnx", runtime, graph, tuple(self.ports), results, stored)

    def explain(self, *outputs, per_request=(), nodes=(), **fields):
        return explain_model(self.model(*outputs, **fields), InputOptions(), per_request, nodes)


def names(explanation, nodes):
    return [explanation.steps[node].name for node in nodes]


def found(explanation, code):
    """Return each finding's level and nodes."""
    findings = [finding for finding in explanation.findings if finding.code == code]
    return [(finding.level, names(explanation, finding.nodes)) for finding in findings]


@st.composite
def random_models(draw, may_cycle=False):
    """Shuffled, with control edges, views, nodes that work in place, and unknown sizes."""
    count = draw(st.integers(1, 10))
    sizes = st.one_of(st.integers(0, 1000), st.integers(1, 9), st.none())
    builder = Builder()
    source = builder.input("x", (draw(st.integers(1, 9)),))
    tensors = [Tensor(f"t{n}", "float32", (draw(sizes),)) for n in range(count)]
    for n in range(count):
        limit = count if may_cycle and draw(st.integers(0, 3)) == 0 else n
        inputs = draw(st.lists(st.sampled_from([source, *tensors[:limit]]), min_size=1, max_size=3))
        after = draw(st.lists(st.sampled_from(range(limit)), max_size=1)) if limit else []
        role = draw(st.sampled_from([Role.ELEMENTWISE, Role.ELEMENTWISE, Role.ALIAS]))
        fields = {
            "after": tuple(f"n{m}" for m in after),
            "is_in_place": draw(st.integers(0, 4)) == 4,
        }
        builder.nodes.append(Node(f"n{n}", f"op{n}", role, tuple(inputs), (tensors[n],), **fields))
    builder.nodes = draw(st.permutations(builder.nodes))
    return builder.model(*draw(st.lists(st.sampled_from(tensors), min_size=1, unique=True)))
