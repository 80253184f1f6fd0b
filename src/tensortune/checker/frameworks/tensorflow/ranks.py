"""The ranks that the code spells out, of arrays and of a dataset's elements."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data import batch_rules
from tensortune.checker.frameworks.tensorflow.data.producers import upstream
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.names import is_library, library_names
from tensortune.checker.semantic.points_to.objects import Allocation, constants
from tensortune.checker.semantic.program import Value

SCALING = ("+", "-", "*", "/")


def holds_single_images(dataset: Value, component: int) -> bool:
    """Whether a component has rank 3, and the same shape in every element."""
    fed = upstream(dataset)
    is_plain = fed.keeps_elements and bool(fed.sources)
    return is_plain and all(_gives_single_images(source, component) for source in fed.sources)


def _gives_single_images(source: Allocation, component: int) -> bool:
    if source.site is None or source.site.tag != Tag.CALL:
        return False
    maker, arguments = source.maker or "", source.site.arguments
    if maker.endswith(tf_api.IMAGE_FOLDER):
        size = arguments.get(5, "batch_size")
        return component == 0 and size is not None and constants(size) == [None]
    given = arguments.get(0, "tensors")
    if given is None or not maker.endswith(tf_api.SLICES):
        return False
    parts = given.operands if given.container_type == "tuple" and _length(given) else [given]
    return component < len(parts) and rank_of(parts[component]) == 4


def _length(shape: Value) -> int | None:
    is_spelt = shape.tag == Tag.CONTAINER and shape.container_type in ("tuple", "list")
    has_star = is_spelt and any(part.is_op("star") for part in shape.operands)
    return len(shape.inputs) if is_spelt and not has_star else None


def rank_of(value: Value) -> int | None:
    """Return an array's rank, as shown by `np.zeros((8, 28, 28))` or `images[..., None]`.

    Only the steps within one body count: a variable of another may have been set anew.
    """
    if value.is_op(*SCALING) and all(part.tag == Tag.CONST for part in value.operands[1:]):
        return rank_of(value.left)
    if value.tag == Tag.UNPACK and value.position == 0 and value.base.tag == Tag.UNPACK:
        loading = value.base.subject
        names = api_names(loading) if loading.tag == Tag.CALL else []
        return batch_rules.BUNDLED_IMAGE_RANKS.get(names[0]) if len(names) == 1 else None
    if value.tag == Tag.ITEM and len(value.inputs) == 2:
        rank, key = rank_of(value.base), value.key
        if rank and _length(key) == 2 and key.subject.is_op("..."):
            is_new = constants(key.operand(1)) == [None] or key.operand(1).name == "newaxis"
            return rank + 1 if is_new else None
        return rank if key.is_op("slice") else None
    return _rank_of_result(value) if value.method and not value.arguments.spread else None


def _rank_of_result(call: Value) -> int | None:
    given = call.arguments.positional
    if not is_library(call.callee):
        if call.method == "reshape" and given:
            return len(given) if given[1:] else _length(given[0])
        return rank_of(call.receiver) if call.method in ("astype", "copy") else None
    names = library_names(call.callee)
    if not given or not all(name.startswith(("numpy.", "tensorflow.")) for name in names):
        return None
    if call.method == "reshape" and given[1:]:
        return _length(given[1])
    if call.method == "expand_dims" and (axis := call.arguments.get(1, "axis")):
        rank = rank_of(given[0])
        return rank + 1 if rank and axis.tag == Tag.CONST else None
    return _length(given[0]) if call.method in batch_rules.SHAPED_ARRAYS else None
