"""Parse references to tensors and nodes: `node`, `node:1`, `^node` and `node:argument:1`."""


def split(reference: str) -> tuple[str, str, int]:
    """Return the node, the argument (which only functions name) and the index."""
    rest, _, index = reference.rpartition(":")
    if not (rest and index.isdecimal() and len(index) < 10):
        rest, index = reference, "0"
    node, _, argument = rest.removeprefix("^").partition(":")
    return node, argument, int(index)


def node_name(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


def output_index(reference: str) -> int:
    return split(reference)[2]


def tensor_name(reference: str) -> str:
    """Write a reference to a tensor in full: `x` becomes `x:0`."""
    return reference if ":" in reference else f"{reference}:0"
