"""Read what `torch.export.save` writes, without torch: a zip archive with a graph in JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed
from tensortune.graph.formats.torch.archive import Archive, opened
from tensortune.graph.formats.torch.assembly import assemble
from tensortune.graph.formats.torch.calls import Call
from tensortune.graph.formats.torch.pt2 import sizes
from tensortune.graph.formats.torch.pt2.ports import input_names, named_results
from tensortune.graph.formats.torch.pt2.sizes import Json, Sizes
from tensortune.graph.formats.torch.pt2.to_calls import Reader
from tensortune.graph.formats.torch.pt2.weights import DTYPES, Weights
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model, Origin, Port, Runtime, Tensor

RUNTIME = Runtime("PyTorch")
OLD_GRAPH = "serialized_exported_program.json"
SCHEMAS = range(5, 9)
STORED = ("parameter", "buffer", "tensor_constant")


def read(path: Path, given: InputOptions) -> Model:
    try:
        with opened(path) as archive:
            return _model(archive, given)
    except UsageError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{path} is damaged, or is no exported program: {cause}.") from error


def _program_name(archive: Archive, wanted: str | None) -> str | None:
    names = [m[1] for each in archive.members if (m := re.fullmatch(r"models/(.+)\.json", each))]
    if wanted is not None and wanted not in names:
        hint = did_you_mean(wanted, names) or f" Its programs: {listed(names, 12) or 'one'}."
        raise UsageError(f"{archive.path} has no program named {wanted}.{hint}")
    if names or OLD_GRAPH in archive.members:
        return wanted or ("model" if "model" in names else next(iter(names), None))
    if any("aotinductor/" in name for name in archive.members):
        raise UsageError(
            f"{archive.path} is an AOTInductor package, which holds compiled code and no graph. "
            'Save the program itself: torch.export.save(program, "model.pt2")'
        )
    raise UsageError(f"{archive.path} holds no exported program.")


def _model(archive: Archive, given: InputOptions) -> Model:
    name = _program_name(archive, given.signature)
    program = json.loads(archive.read(f"models/{name}.json" if name else OLD_GRAPH))
    if (schema := program["schema_version"]["major"]) not in SCHEMAS:
        known = f"only {SCHEMAS[0]} to {SCHEMAS[-1]} can be read"
        raise UsageError(f"{archive.path} has version {schema} of torch.export's schema: {known}.")
    graph, signature = (program["graph_module"][key] for key in ("graph", "signature"))
    specs = [next(iter(spec.items())) for spec in signature["input_specs"]]

    metas = graph["tensor_values"]
    inputs = input_names(program["graph_module"])
    axes: dict[str, Json] = {
        port: metas[each]["sizes"] if each in metas else [] for port, each in inputs.items()
    }
    bound = Sizes(axes, program["range_constraints"], given)
    stored = _stored(archive, name, specs, metas, bound)
    reader = Reader(archive.path, bound)
    top = reader.top(graph, stored, list(inputs.values()))

    kinds = [next(iter(spec.items())) for spec in signature["output_specs"]]
    top = replace(top, calls=(*top.calls, *_mutations(kinds, specs, reader.env)))
    results = {port: each.value for port, each in named_results(program["graph_module"]).items()}
    return Model(
        archive.path,
        "pt2",
        RUNTIME,
        assemble(top, containers=(), numbers=reader.numbers),
        inputs=tuple(
            Port(port, reader.env[each], sizes.declared(axes[port]))
            for port, each in inputs.items()
        ),
        outputs=tuple(
            Port(port, reader.env[each], sizes.declared(metas.get(each, {}).get("sizes", [])))
            for port, each in results.items()
        ),
        stored=tuple(dict.fromkeys(stored.values())),
        signature=None if name == "model" else name,
        remarks=(*bound.remarks, *reader.remarks[:1]),
    )


def _mutations(
    outputs: list[tuple[str, Json]], inputs: list[tuple[str, Json]], env: dict[str, Tensor]
) -> Iterator[Call]:
    """Yield a `copy_` for each buffer or input that the program changes.

    A functional program returns the new value, which the runtime copies into it.
    """
    names = {spec[f"{kind}_name"]: spec["arg"]["name"] for kind, spec in inputs if kind in STORED}
    for kind, spec in outputs:
        if kind.endswith("_mutation"):
            path = spec[kind.replace("mutation", "name")]
            old = env[path if kind == "user_input_mutation" else names[path]]
            tensors = old, env[spec["arg"]["name"]]
            yield Call(f"{path}/copy_", "aten::copy_", tensors, is_made_up=True)


def _stored(
    archive: Archive, model: str | None, specs: list[tuple[str, Json]], metas: Json, bound: Sizes
) -> dict[str, Tensor]:
    """Return the tensors by their names in the graph."""
    entries = [(k, s["arg"]["name"], s[f"{k}_name"]) for k, s in specs if k in STORED]
    weights = Weights(archive, model, dict.fromkeys(path for _, _, path in entries))
    found: dict[object, Tensor] = {}
    stored = {}
    for kind, name, path in entries:
        dtype, shape = DTYPES.get(metas[name]["dtype"]), bound.shape(metas[name]["sizes"])
        is_constant = kind == "tensor_constant"
        held = weights.contents.get(path) if is_constant else None
        content = held and (dtype, shape, held)
        origin = Origin.CONSTANT if is_constant else Origin.VARIABLE
        tensor = Tensor(str(path), dtype, shape, origin, kind == "parameter", content)
        stored[name] = found.setdefault((weights.places.get(path, path), dtype, shape), tensor)
    return stored
