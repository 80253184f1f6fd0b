"""Read the inputs and outputs of a `SignatureDef`."""

from typing import Any, NamedTuple

from tensortune.graph.formats.tf.attributes import dtype_name, shape_of
from tensortune.graph.ir import Shape


class End(NamedTuple):
    """An input or an output, as the file declares it."""

    tensor: str
    dtype: str | None = None
    shape: Shape = None


def ends(infos: Any) -> dict[str, End]:
    """Return a signature's inputs or outputs by name. A sparse or ragged one gives its parts."""
    found = {}
    for name in sorted(infos):
        info = infos[name]
        if info.HasField("coo_sparse"):
            for part in ("indices", "values", "dense_shape"):
                dtype = dtype_name(info.dtype) if part == "values" else "int64"
                tensor = getattr(info.coo_sparse, f"{part}_tensor_name")
                found[f"{name}/{part}"] = End(tensor, dtype)
        elif info.HasField("composite_tensor"):
            parts = enumerate(info.composite_tensor.components)
            found |= ends({f"{name}/{index}": part for index, part in parts})
        else:
            shape = shape_of(info.tensor_shape) if info.HasField("tensor_shape") else None
            found[name] = End(info.name, dtype_name(info.dtype), shape)
    return found
