"""A graph's JSON report. Its keys are stable."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from tensortune.core.results.graph import Endpoint, Explanation, Memory, Step, Value
from tensortune.report.graph.messages import basis
from tensortune.report.json_stream import Object, fields, stream

VERSION = 1


def render_json(explanation: Explanation) -> Iterator[str]:
    steps, schedule = explanation.steps, explanation.schedule

    def names(nodes: Iterable[int]) -> tuple[str, ...]:
        return tuple(steps[node].name for node in nodes)

    def node(step: Step) -> Object:
        return {
            **fields(step, "name", "op", "block"),
            "parent": None if step.parent is None else steps[step.parent].name,
            "part": step.part,
            **{key: names(getattr(step, key)) for key in ("needs", "after", "carried")},
            "outputs": list(map(_value, step.outputs)),
            **fields(step, "parameters", "arithmetic", "share", "seconds"),
        }

    findings = [
        {
            **fields(finding, "code", "name", "level", "message"),
            "nodes": names(finding.nodes),
            "share": finding.share,
            "removed_by_runtime": finding.is_removed_by_runtime,
        }
        for finding in explanation.findings
    ]
    head = ("format", "path", "signature", "nodes", "setup_nodes", "parameters", "stored_bytes")
    relations = ("direct", "indirect", "dependents", "independent")
    return stream(
        {
            "version": VERSION,
            **fields(explanation, *head),
            "arithmetic": sum(total.arithmetic for total in explanation.operators),
            "time": basis(explanation),
            "findings": findings,
            "remarks": explanation.remarks,
            "inputs": map(_endpoint, explanation.inputs),
            "outputs": map(_endpoint, explanation.outputs),
            "operators": map(asdict, explanation.operators),
            "blocks": map(asdict, explanation.blocks),
            "control_flow": (
                {"node": steps[flow.node].name, "kind": flow.kind, "parts": dict(flow.parts)}
                for flow in explanation.control_flow
            ),
            "profile": explanation.profile and asdict(explanation.profile),
            "dependencies": (
                {"node": steps[each.node].name, **{k: names(getattr(each, k)) for k in relations}}
                for each in explanation.dependencies
            ),
            "schedule": schedule
            and {
                **fields(schedule, "critical_share", "widest"),
                "critical_path": names(schedule.critical_path),
                "order": names(schedule.order),
            },
            "memory": list(map(_memory, explanation.memory)),
            "graph": map(node, steps),
        }
    )


def _value(value: Value) -> Object:
    return fields(value, "name", "dtype", "shape")


def _endpoint(endpoint: Endpoint) -> Object:
    return {**_value(endpoint.value), "declared_shape": endpoint.declared}


def _memory(memory: Memory) -> Object:
    lifetimes = (fields(life, "tensor", "bytes", "first", "last") for life in memory.lifetimes)
    sizes = fields(memory, "batch_size", "with_reuse", "without_reuse", "unknown_tensors", "curve")
    return {**sizes, "lifetimes": lifetimes}
