"""Gather the examples, shapes and types that come with a model, before it has been run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed
from tensortune.graph.formats.torch.archive import opened
from tensortune.graph.formats.torch.pt2 import sizes
from tensortune.graph.formats.torch.pt2.ports import input_names
from tensortune.graph.formats.torch.torchscript.inputs import examples_in
from tensortune.graph.formats.torch.torchscript.values import Sketch
from tensortune.graph.inputs import USUAL_AXIS, InputOptions
from tensortune.graph.ir import DeclaredShape
from tensortune.optimize.pytorch import loader
from tensortune.optimize.pytorch.arguments import signature_of, tensors_in
from tensortune.optimize.pytorch.axis_probes import Axis
from tensortune.optimize.pytorch.dynamic_axes import Ties
from tensortune.optimize.pytorch.exported_program import exported_source
from tensortune.optimize.pytorch.huggingface import parameters_of, pretrained
from tensortune.optimize.pytorch.huggingface_inputs import MEDIA_ROWS, TEXT_ROWS, modalities_of
from tensortune.optimize.pytorch.source import Source, as_array, type_name
from tensortune.optimize.pytorch.torchscript_file import load_script, scripted_source
from tensortune.optimize.types import BATCH, Arrays, Artifact, ValueDomain


@dataclass(frozen=True)
class Defaults:
    """What a model brings along by way of inputs. `--input` and `--inputs` override it."""

    source: Source
    examples: Sequence[Arrays] = ()
    has_real_examples: bool = False
    shapes: Mapping[str, DeclaredShape] = field(default_factory=dict)
    """Those at which it is known to run."""
    dtypes: Mapping[str, str] = field(default_factory=dict)
    ties: Ties | None = None
    """The axes that may be free. None leaves it to trials."""
    hints: Mapping[str, ValueDomain] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    settings: Mapping[str, object] = field(default_factory=dict)


def defaults_for(path: Path, given: InputOptions, file: Artifact | None) -> Defaults:
    specified = list(dict.fromkeys([*given.specifications, *given.sample]))
    if file:
        defaults = _of_exported(file) if file.format == "pt2" else _of_scripted(file, specified)
    else:
        defaults = (
            _of_hub(path, given) if loader.is_pretrained(path) else _of_function(path, specified)
        )
    halves = tuple(name for name, dtype in defaults.dtypes.items() if dtype == "bfloat16")
    return replace(defaults, source=replace(defaults.source, bfloat16=halves))


def _of_function(path: Path, specified: list[str]) -> Defaults:
    tensors = tensors_in(loader.function_examples(path))
    return Defaults(
        loader.function_source(path, specified),
        examples=[{name: as_array(tensor) for name, tensor in tensors.items()}],
        dtypes={name: type_name(tensor) for name, tensor in tensors.items()},
    )


def _of_hub(path: Path, given: InputOptions) -> Defaults:
    module, remarks = pretrained(path)
    parts, takes = list(modalities_of(path, module, given)), parameters_of(module)
    made = {name: rows for part in parts for name, rows in part.arrays.items()}
    for name in (*given.specifications, *given.sample):
        if name not in (*takes, *made):  # Its `**kwargs` would swallow a misspelt one.
            hint = did_you_mean(name, takes) or f" Its inputs: {listed(list(made), 12)}."
            raise UsageError(f"The model has no input named {name}.{hint}")
    # Some tokenizers give segments to models that have no use for them.
    made = {name: made[name] for name in takes if name in (given.sample or made) and name in made}
    source = loader.pretrained_source(path, [*made, *given.specifications, *given.sample])
    is_text = all(rows.dtype.kind == "i" for rows in made.values())
    step = TEXT_ROWS if is_text else MEDIA_ROWS
    if "SequenceClassification" in type(module).__name__ and is_text:
        config = module.config.get_text_config()  # Without padding, a decoder takes one text.
        step = 1 if getattr(config, "pad_token_id", 0) is None else step
    starts = range(0, min(map(len, made.values()), default=0), step)
    axes = {(name, 0): BATCH for name in made}
    axes |= {a: word for part in parts for a, word in (part.axes or {}).items() if a[0] in made}
    is_known = made.keys() == set(source.inputs) and all(part.axes is not None for part in parts)
    return Defaults(
        source,
        examples=[{n: rows[i : i + step] for n, rows in made.items()} for i in starts],
        has_real_examples=is_known and all(part.is_real for part in parts),
        ties=_tied(axes.items()) if is_known else None,
        hints={
            name: ValueDomain((float(rows.min()), float(rows.max())))
            for name, rows in made.items()
            if rows.dtype.kind == "f"
        },
        remarks=[*remarks, *(part.remark for part in parts if part.remark and not given.sample)],
    )


def _tied(axes: Iterable[tuple[Axis, str]]) -> Ties:
    ties: dict[str, tuple[Axis, ...]] = defaultdict(tuple)
    for axis, name in axes:
        ties[name] += (axis,)
    return dict(ties)


def _of_scripted(file: Artifact, specified: list[str]) -> Defaults:
    """Read a `.pt`'s defaults. Only a traced file has shapes.

    The reader takes float32 for a type that it cannot tell.
    """
    module, was_training = load_script(file.path, file.signature)
    method = file.signature or "forward"
    with opened(file.path) as archive:
        stored = archive.read(n) if (n := "traced_inputs.pkl") in archive.members else None
    sketches = dict(
        zip(signature_of(module, method).parameters, examples_in(stored, method), strict=False)
    )
    traced = dict(_sketched("", sketches))
    own = [
        name for name in file.inputs if not any(each.startswith(f"{name}.") for each in specified)
    ]
    specs = {name: file.inputs[name] for name in own}
    remark = "It was saved in training mode, and is run and converted as after eval()."
    return Defaults(
        scripted_source(file, list(dict.fromkeys([*own, *specified]))),
        shapes={
            n: traced.get(n, s.shape) for n, s in specs.items() if n in traced or s.shape == ()
        },
        dtypes={
            n: s.dtype
            for n, s in specs.items()
            if s.dtype and (n in traced or s.dtype != "float32")
        },
        hints=file.hints,
        remarks=[remark] if was_training else [],
        settings={"eval": True} if was_training else {},
    )


def _sketched(name: str, value: object) -> Iterable[tuple[str, DeclaredShape]]:
    if isinstance(value, Sketch):
        yield name, value.shape
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _sketched(f"{name}.{key}" if name else str(key), item)


def _of_exported(file: Artifact) -> Defaults:
    source = exported_source(file.path, file.signature)
    stored = source.module.program.stored
    metas = stored["graph_module"]["graph"]["tensor_values"]
    declared: dict[str, sizes.Json] = {
        name: metas[value]["sizes"] if value in metas else []
        for name, value in input_names(stored["graph_module"]).items()
    }
    usual = sizes.Sizes(declared, stored["range_constraints"], InputOptions(other_axes=USUAL_AXIS))
    words = [
        ((name, position), word)
        for name, spec in file.inputs.items()
        for position, word in enumerate(spec.shape or ())
        if isinstance(word, str)
    ]
    forms = defaultdict(set)
    for _, word in words:
        forms[_symbol(word)].add(word)
    derived = sorted(word for each in forms.values() if len(each) > 1 for word in each)
    remark = f"The sizes {listed(derived)} depend on each other, and stay as they were exported."
    return Defaults(
        source,
        shapes={name: _exported_shape(each, usual) for name, each in declared.items()},
        dtypes={name: spec.dtype for name, spec in file.inputs.items() if spec.dtype},
        ties=_tied((axis, _symbol(word)) for axis, word in words if word not in derived),
        hints=file.hints,
        remarks=[remark] if derived else [],
    )


def _exported_shape(declared: list[sizes.Json], usual: sizes.Sizes) -> DeclaredShape:
    hints = [size.get("as_expr", {}).get("hint") or size for size in declared]
    return usual.shape(hints)


def _symbol(word: str) -> str:
    """Return the symbol in a size: `2*s0` is called `s0`, as exporters take only such names."""
    return re.sub(r"^\d+\*|[-+]\d+$", "", word)
