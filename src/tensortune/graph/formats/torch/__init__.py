"""Read PyTorch's formats. Each gives calls of operators, from which `assembly` makes the IR."""
