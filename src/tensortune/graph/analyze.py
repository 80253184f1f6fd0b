"""Read a model, run each analysis and rule on it, and gather the results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tensortune.core.files import shown_path
from tensortune.core.quantities import shown_shape
from tensortune.core.results.graph import (
    ControlFlow,
    Endpoint,
    Explanation,
    GraphFinding,
    Step,
    Value,
)
from tensortune.graph.analyses.costs import Costs, parameters_by_node
from tensortune.graph.analyses.dependencies import dependencies
from tensortune.graph.analyses.memory import memory
from tensortune.graph.analyses.schedule import schedule
from tensortune.graph.analyses.structure import Structure
from tensortune.graph.analyses.totals import scope_names, totals
from tensortune.graph.formats.detect import read
from tensortune.graph.inputs import USUAL_AXIS, InputOptions, matching_names
from tensortune.graph.ir import Model, Node, Port, Role
from tensortune.graph.profiling.profiler import profile
from tensortune.graph.rules import RULES
from tensortune.graph.rules.rule import Subject

ODD_BATCH = 97


def explain(
    path: Path,
    given: InputOptions,
    *,
    batch_sizes: Sequence[int] = (),
    per_request: Sequence[str] = (),
    nodes: Sequence[str] = (),
    is_profiled: bool = False,
) -> Explanation:
    """Read and explain a model at the first batch size, and add its memory at the others."""
    given = replace(given, other_axes=USUAL_AXIS if is_profiled else None)
    first, *others = [replace(given, batch_size=size) for size in batch_sizes] or [given]
    is_sized = given.sample or any(
        isinstance(size, int) for each in given.specifications.values() for size in each.shape[:1]
    )
    resized = None if is_sized else lambda: read(path, replace(given, batch_size=ODD_BATCH))
    explanation = explain_model(read(path, first), first, per_request, nodes, is_profiled, resized)
    further = (read(path, each) for each in others if explanation.memory)
    memories = [memory(Structure(each), _batch_size(each)) for each in further]
    by_size = {each.batch_size: each for each in (*explanation.memory, *memories)}
    return replace(explanation, memory=tuple(by_size.values()))


def explain_model(
    model: Model,
    given: InputOptions,
    per_request: Sequence[str] = (),
    nodes: Sequence[str] = (),
    is_profiled: bool = False,
    resized: Callable[[], Model] | None = None,
) -> Explanation:
    """Run the analyses, the profiler if asked, and the rules on a model in the IR."""
    structure = Structure(model)
    shared = matching_names(per_request, [*(port.name for port in model.inputs), *model.features])
    asked = tuple(dependencies(structure, name) for name in nodes)
    measured = profile(model, given) if is_profiled and not structure.has_cycle else (None, None)
    costs, parameters = Costs(structure, measured[1]), parameters_by_node(structure)
    scopes = scope_names((node.scope, share) for node, share in costs.estimate.items())
    return Explanation(
        path=shown_path(model.path),
        format=model.format,
        signature=model.signature,
        nodes=sum(not node.is_made_up for node in structure.nodes) + model.setup_nodes,
        setup_nodes=model.setup_nodes,
        parameters=sum(tensor.elements or 0 for tensor in model.stored if tensor.is_parameter),
        stored_bytes=sum(tensor.bytes or 0 for tensor in model.stored),
        inputs=tuple(_endpoint(port, structure) for port in model.inputs),
        outputs=tuple(_endpoint(port, structure) for port in model.outputs),
        steps=tuple(_step(node, structure, costs, parameters) for node in structure.nodes),
        operators=totals({node: node.op for node in structure.nodes}, costs, parameters),
        blocks=totals({node: scopes[node.scope] for node in structure.nodes}, costs, parameters),
        control_flow=tuple(_control_flow(structure)),
        schedule=None if structure.has_cycle else schedule(structure, costs.time),
        memory=() if structure.has_cycle else (memory(structure, _batch_size(model)),),
        findings=_findings(Subject(structure, costs, shared, resized)),
        profile=measured[0],
        dependencies=asked,
        remarks=(*model.remarks, *_remarks(structure, costs, given, is_profiled)),
    )


def _is_free(port: Port) -> bool:
    return bool(port.tensor.shape) and not isinstance((port.declared or (None,))[0], int)


def _batch_size(model: Model) -> int | None:
    """Return the first axis of the inputs where it is free, else what they agree on."""
    ports = list(filter(_is_free, model.inputs)) or model.inputs
    sizes = {port.tensor.shape[0] for port in ports if port.tensor.shape} - {None}
    return sizes.pop() if len(sizes) == 1 else None


def _endpoint(port: Port, structure: Structure) -> Endpoint:
    producer = structure.top.producer.get(port.tensor)
    nodes = [producer] if producer else structure.readers[port.tensor]
    value = Value(port.name, port.tensor.dtype, port.tensor.shape)
    return Endpoint(value, port.declared, tuple(structure.index[node] for node in nodes))


def _step(node: Node, structure: Structure, costs: Costs, parameters: Counter[Node]) -> Step:
    parent, index = structure.parent(node), structure.index.__getitem__
    return Step(
        node.name,
        node.op,
        node.scope,
        parent=index(parent) if parent else None,
        part=structure.graph_of[node].name if parent else None,
        needs=tuple(map(index, structure.producers(node))),
        after=tuple(map(index, structure.awaited(node))),
        carried=tuple(map(index, structure.carried.get(node, ()))),
        outputs=tuple(Value(each.name, each.dtype, each.shape) for each in node.outputs),
        is_source=node.role is Role.SOURCE and all(each.is_stored for each in node.outputs),
        parameters=parameters[node],
        arithmetic=costs.arithmetic[node],
        share=costs.time[node],
        seconds=costs.measured.get(node),
    )


def _control_flow(structure: Structure) -> Iterator[ControlFlow]:
    for node in structure.nodes:
        if node.subgraphs:
            parts = tuple((graph.name, len(graph.nodes)) for graph in node.subgraphs)
            kind = "branch" if node.role is Role.BRANCH else "loop"
            yield ControlFlow(structure.index[node], kind, parts)


def _findings(subject: Subject) -> tuple[GraphFinding, ...]:
    structure = subject.structure
    findings = [
        GraphFinding(
            rule.code,
            rule.name,
            found.level,
            found.message,
            tuple(sorted({structure.index[node] for node in found.nodes})),
            subject.costs.share(found.nodes) if found.share is None else found.share,
            found.is_removed,
        )
        for rule in RULES
        if not (rule.needs_order and structure.has_cycle)
        for found in rule.find(subject)
    ]
    return tuple(sorted(findings, key=lambda each: (-each.level.rank, each.is_removed_by_runtime)))


def _remarks(
    structure: Structure, costs: Costs, given: InputOptions, is_profiled: bool
) -> Iterator[str]:
    model = structure.model
    if given.batch_size and _batch_size(model) != given.batch_size:
        yield "--batch-size does not apply where the model or the given inputs fix the first axis."
    if open_ports := [p for p in model.inputs if p.tensor.shape and None in p.tensor.shape]:
        port = open_ports[0]
        sizes = shown_shape([size or "N" for size in port.tensor.shape or ()])[1:-1]
        example = f"--input {port.name}:{sizes.replace(' ', '')}"
        yield f"Free axes leave sizes unknown. Give them a number, as in `{example}`."
    if costs.is_partial:
        yield "Some products have unknown sizes, so the shares of time are only of what is known."
    if any(node.role is Role.LOOP for node in structure.nodes):
        yield "Estimates count one pass of each loop."
    made_up = [port for port in model.inputs if port.name not in given.sample]
    if is_profiled and made_up and not structure.has_cycle:
        yield "The profile is of made-up inputs, with the shapes shown. `--inputs` gives real ones."
