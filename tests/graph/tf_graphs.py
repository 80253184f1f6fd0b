"""Write small GraphDefs as text, and read them."""

from tensortune.graph.formats.tf import graphdef
from tensortune.graph.inputs import InputOptions


def node(name, op, *inputs, **attrs):
    fields = [f'input: "{each}"' for each in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def dims(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def placeholder(name, *shape):
    return node(name, "Placeholder", dtype="type: DT_FLOAT", shape=f"shape {{ {dims(shape)} }}")


def constant(name, shape, values, dtype="INT32"):
    field = {"INT32": "int_val", "FLOAT": "float_val"}[dtype]
    tensor = f"dtype: DT_{dtype} tensor_shape {{ {dims(shape)} }} {field}: {values}"
    return node(name, "Const", value=f"tensor {{ {tensor} }}")


def call(name, function, *inputs):
    return node(name, "StatefulPartitionedCall", *inputs, f=f'func {{ name: "{function}" }}')


def function(name, result, *nodes, control=None):
    """Its one argument is `a`."""
    arguments = 'input_arg { name: "a" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    body = "".join(each.replace("node {", "node_def {", 1) for each in nodes)
    body += f'ret {{ key: "y" value: "{result}" }}'
    body += f' control_ret {{ key: "c" value: "{control}" }}' if control else ""
    return f'function {{ signature {{ name: "{name}" {arguments} }} {body} }}\n'


def library(*functions):
    return f"library {{ {''.join(functions)} }}"


def read(folder, *parts, **given):
    (folder / "graph.pbtxt").write_text("".join(parts))
    return graphdef.read(folder / "graph.pbtxt", InputOptions(**given))


def nodes(model):
    return {each.name: each for graph in model.graph.graphs() for each in graph.nodes}


def assert_well_formed(model):
    """Every reference stays within its graph, or goes outwards through the node around it."""
    assert len(nodes(model)) == sum(len(graph.nodes) for graph in model.graph.graphs())
    pending = [(model.graph, set())]
    for graph, outer in pending:
        names = {each.name for each in graph.nodes}
        visible = {*outer, *graph.inputs, *(t for each in graph.nodes for t in each.outputs)}
        assert visible.issuperset(graph.outputs)
        assert names.issuperset([*graph.targets, *(n for edge in graph.back_edges for n in edge)])
        for each in graph.nodes:
            assert visible.issuperset(each.inputs) and names.issuperset(each.after), each.name
            pending += [(subgraph, set(each.inputs)) for subgraph in each.subgraphs]
