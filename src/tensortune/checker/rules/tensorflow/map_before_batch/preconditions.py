"""Whether a dataset can be batched before its maps, and whether they then take a batch."""

from functools import partial

from tensortune.checker.frameworks.tensorflow import fix_safety, tf_api
from tensortune.checker.frameworks.tensorflow.data import batch_rules
from tensortune.checker.frameworks.tensorflow.data.batch_rules import OnBatch, effect_on_batch
from tensortune.checker.frameworks.tensorflow.data.pipeline import has_ragged_elements, sources
from tensortune.checker.frameworks.tensorflow.data.producers import upstream
from tensortune.checker.frameworks.tensorflow.data.vectorization import (
    JOINING,
    BatchPropagator,
    Swap,
    is_scalar,
    propagate,
)
from tensortune.checker.frameworks.tensorflow.op_shapes import ARITHMETIC, COMPARISONS, broadcasts
from tensortune.checker.frameworks.tensorflow.tensor_types import Shapes
from tensortune.checker.frameworks.tensorflow.tf_api import BATCHING_STEPS
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import argument_for, element_parameters, is_variadic
from tensortune.checker.semantic.definitions import results
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import Allocation, constants, is_a
from tensortune.checker.semantic.program import Value
from tensortune.core.graphs import breadth_first

PARSERS = (OnBatch.PARSES_RECORD, OnBatch.ACCEPTS_RECORDS)


def can_batch_first(maps: list[Value]) -> bool:
    """Whether the elements can be batched before some maps, and each map takes a batch.

    The maps are in order. Their results are batched already, so those are of one shape.
    """
    propagators = [mapped for step in maps for mapped in propagate(step)]
    is_fixed = _is_given_one_shape(maps[0]) and not any(map(_decodes_bytes, propagators))
    can_batch = is_fixed or all(map(_passes_shapes_on, propagators))
    return can_batch and all(map(_takes_batch, propagators))


def _parses(mapped: BatchPropagator) -> bool:
    return any(effect_on_batch(node.op) in PARSERS for _, node in mapped.ops)


def _decodes_bytes(mapped: BatchPropagator) -> bool:
    """Whether it calls `decode_raw`, the one movable op whose shape depends on the values."""
    return any(node.op.name.endswith("decode_raw") for _, node in mapped.ops)


def _is_given_one_shape(step: Value) -> bool:
    """Whether all the elements that a map takes are shown to have one shape."""
    pending = [step]
    for current in pending:
        if all(map(_parses, propagate(current))):
            continue  # A record is a scalar.
        found = sources(current.receiver, tf_api.KEEP_ELEMENTS)
        if not found or has_ragged_elements(current.receiver):
            return False
        for source in found:
            if source and source.site and source.maker == "map":
                propagators = propagate(source.site)
                is_unknown = propagators[0].worst.swap >= Swap.UNKNOWN
                if is_unknown or any(map(_decodes_bytes, propagators)):
                    return False
                if source.site not in pending:
                    pending.append(source.site)
            elif not source or not _gives_one_shape(source):
                return False
    return True


def _gives_one_shape(source: Allocation) -> bool:
    maker, site = source.maker or "", source.site
    if maker == "tensorflow_datasets.load" and site and site.tag == Tag.CALL:
        name = site.arguments.get(0, "name")
        names = {str(each).partition(":")[0] for each in (name and constants(name)) or [None]}
        return names <= batch_rules.ONE_SHAPE_DATASETS
    return maker.endswith((tf_api.SLICES, *fix_safety.DENSE_SOURCES))


def _passes_shapes_on(mapped: BatchPropagator) -> bool:
    """Whether elements of different shapes would give results of different shapes."""
    for _, node in mapped.ops:
        effect = effect_on_batch(node.op)
        shows_lengths = fix_safety.is_among(node.op, fix_safety.KEEPS_LENGTHS)
        if effect is OnBatch.SAME_ON_LAST_AXES and not shows_lengths:
            return False  # As with `tf.reduce_sum(x, axis=-1)`.
        if effect is OnBatch.NEEDS_EQUAL_SHAPES and node.op.name != "io.decode_raw":
            return False  # As with `tf.image.resize`.
    if any(_cuts(mapped, term) for term in mapped.held if mapped.of(term)):
        return False
    frame = mapped.frame
    if frame is None or frame.entry is None:
        return True
    outputs = [result.returned for result in frame.tagged(Tag.RETURN)]
    kept = set(breadth_first(outputs, partial(_whole_inputs, mapped)))
    return kept.issuperset(element_parameters(frame))


def _cuts(mapped: BatchPropagator, term: Value) -> bool:
    """Whether it slices a tensor, or removes a component."""
    if term.tag == Tag.ITEM and term.key.tag == Tag.CONTAINER:
        keys = term.key.operands  # `x[..., None]` only adds an axis.
        return not all(
            k.is_op("...") or k.name == "newaxis" or constants(k) == [None] for k in keys
        )
    is_deletion = term.tag == Tag.STORE_ITEM and term.stored.tag == Tag.OPAQUE
    return is_deletion or (term.method == "pop" and not term.readers)


def _whole_inputs(mapped: BatchPropagator, term: Value) -> list[Value]:
    """Return what a term is computed from, other than by picking one of its components."""
    is_pick = term.tag == Tag.ITEM and term.key.tag != Tag.CONTAINER
    if is_pick or term.method in ("get", "pop"):
        whole = term.base if is_pick else term.receiver
        return [whole] if whole in mapped.records else []
    if term.tag == Tag.PARAM:
        return list(filter(None, [argument_for(term)]))
    return results(term) or term.operands


def _takes_batch(mapped: BatchPropagator) -> bool:
    """Whether no op is at its highest rank already, and operands still line up."""
    ranks, fed = _component_ranks(mapped), upstream(mapped.step.receiver)
    has_batch_step = any(step.method in BATCHING_STEPS for step in fed.steps)
    is_batched = has_batch_step or any(map(_gives_batches, fed.sources))
    combined = [term.operands for term in mapped.held if term.is_op(*ARITHMETIC, *COMPARISONS)]
    for call, node in mapped.ops:
        if effect_on_batch(node.op) in PARSERS and is_batched:
            return False
        is_image_op = node.op.name.startswith("image.") and "convert" not in node.op.name
        highest = max((ranks.get(each) or 0 for each in mapped.of(call)), default=0)
        if is_image_op and (is_batched or highest > batch_rules.IMAGE_RANK):
            return False
        if broadcasts(node.op) and call is mapped.step:
            return False  # The op itself is mapped, over components of any rank.
        if broadcasts(node.op):
            combined.append(node.inputs)
        elif node.op.name in JOINING:
            combined += [node.inputs[0].operands]
    return all(_line_up(mapped, ranks, operands) for operands in combined)


def _gives_batches(source: Allocation) -> bool:
    """Whether a source makes batches itself, as `image_dataset_from_directory` does by default."""
    site = source.site if source.site and source.site.tag == Tag.CALL else None
    is_folder = (source.maker or "").endswith(tf_api.IMAGE_FOLDER)
    size = site and site.arguments.get(5 if is_folder else None, "batch_size")
    return constants(size) != [None] if size else is_folder


def _component_ranks(mapped: BatchPropagator) -> dict[object, int | None]:
    """Return the rank of each parameter of a mapped function, if it is a slice of an array."""
    fed, frame = upstream(mapped.step.receiver), mapped.frame
    if not (frame and frame.entry and fed.keeps_elements and len(fed.sources) == 1):
        return {}
    parameters = [p for p in element_parameters(frame) if not is_variadic(p)]
    if fed.starts_from(".range"):
        return dict.fromkeys(parameters, 0)
    parts = [p for s in fed.sliced for p in (s.operands if s.container_type == "tuple" else [s])]
    ranks = map(Shapes().rank, parts)
    return {p: rank - 1 if rank else None for p, rank in zip(parameters, ranks, strict=False)}


def _line_up(
    mapped: BatchPropagator, ranks: dict[object, int | None], operands: list[Value]
) -> bool:
    """Whether operands still broadcast once they have a batch axis.

    Broadcasting aligns the last axes, so the batch's axis must come first in every operand. Here it
    does not:

        data.map(lambda image, weight: image * weight)  # Ranks 3 and 0.
    """
    varying = [operand for operand in operands if mapped.of(operand)]
    components = mapped.of(*varying)
    own = {ranks.get(component) for component in components}
    if len(varying) > 1 and len(components) > 1 and (len(own) > 1 or None in own):
        return False
    fixed = [operand for operand in operands if operand not in varying and not is_scalar(operand)]
    has_array = (is_a(each, (Kind.LIST, Kind.ARRAY)) or Shapes().rank(each) for each in fixed)
    # A scalar times a fixed vector works, but a batch of scalars does not.
    return own != {0} or not any(has_array)
