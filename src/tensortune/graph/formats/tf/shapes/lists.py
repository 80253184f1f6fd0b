"""Shape rules for the lists of tensors that recurrent layers read and fill."""

from tensortune.graph.formats.tf.shapes.facts import Call, Fact, merged, rule
from tensortune.graph.ir import Shape, common_shape


def _told(call: Call, index: int) -> Shape:
    """Return an `element_shape` input, which is a scalar for an unknown rank."""
    return call.sizes(index) if call.inputs[index].shape not in (None, (), (None,)) else None


def _item(holder: Fact) -> Shape:
    return holder.items[1:] if holder.items and holder.items[1:] else None


def _with(holder: Fact, item: Shape, may_grow: bool = False) -> Fact:
    length = holder.items[0] if holder.items and not may_grow else None
    return Fact((), items=(length, *(common_shape(_item(holder), item) or ())), written=item)


@rule("TensorListReserve")
def reserve(call: Call) -> Fact:
    return Fact((), items=(*call.sizes(1), *(_told(call, 0) or ())))


@rule("EmptyTensorList")
def empty(call: Call) -> Fact:
    return Fact(())


@rule("TensorListFromTensor")
def from_tensor(call: Call) -> Fact:
    return Fact((), items=call.inputs[0].shape)


@rule("TensorListGetItem")
def get_item(call: Call) -> Fact:
    return Fact(merged(_item(call.inputs[0]), _told(call, 2)))


@rule("TensorListSetItem TensorListPushBack")
def set_item(call: Call) -> Fact:
    may_grow = call.attrs.get("resize_if_index_out_of_bounds", True)
    return _with(call.inputs[0], call.inputs[-1].shape, may_grow)


@rule("TensorListStack")
def stack(call: Call) -> Fact:
    holder, count = call.inputs[0], call.attrs["num_elements"]
    item = merged(holder.written, _item(holder), _told(call, 1))
    length = count if count >= 0 else holder.items[0] if holder.items else None
    return Fact(None if item is None else (length, *item))


@rule("TensorArrayV3")
def array(call: Call) -> list[Fact]:
    """Describe a new array.

    Its handle knows the length, and the scalar that each write passes on knows the items.
    """
    return [Fact((2,), items=None if call.attrs["dynamic_size"] else call.sizes(0)), Fact(())]


@rule("TensorArrayScatterV3")
def scatter(call: Call) -> Fact:
    is_first = call.inputs[3].items is None
    return Fact((), items=call.shape(2)) if is_first else _with(call.inputs[3], call.shape(2)[1:])


@rule("TensorArrayWriteV3")
def write(call: Call) -> Fact:
    return _with(call.inputs[3], call.inputs[2].shape)


@rule("TensorArrayReadV3")
def read(call: Call) -> Fact:
    return Fact(_item(call.inputs[2]))


@rule("TensorArrayGatherV3")
def gather(call: Call) -> Fact:
    item = merged(call.inputs[2].written, _item(call.inputs[2]), call.attrs["element_shape"])
    return Fact(None if item is None else (call.shape(1)[0], *item))


@rule("TensorArraySizeV3 TensorListLength")
def length(call: Call) -> Fact:
    items = call.inputs[0].items
    return Fact((), items[:1] if items else None)
