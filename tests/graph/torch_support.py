"""What the tests of both of PyTorch's formats use."""

import zipfile

from tensortune.graph.inputs import InputOptions, parse_specifications


def given(*specifications, **others):
    return InputOptions(specifications=parse_specifications(specifications), **others)


def nodes_of(model, op=None):
    nodes = [node for graph in model.graph.graphs() for node in graph.nodes]
    return [node for node in nodes if op in (None, node.op.partition("::")[2])]


def parameters(model):
    return sum(tensor.elements for tensor in model.stored if tensor.is_parameter)


def shapes(ports):
    return [port.tensor.shape for port in ports]


def rewritten(path, target, ending, change):
    """Copy an archive with one member changed, or without it if `change` gives None."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        assert any(name.endswith(ending) for name in old.namelist())
        for name in old.namelist():
            content = change(old.read(name)) if name.endswith(ending) else old.read(name)
            if content is not None:
                new.writestr(name, content)
    return target


def touching(path):
    """Return a pickle that makes this file when Python loads it."""
    return b"cbuiltins\nopen\n(V" + str(path).encode() + b"\nVw\ntR."


def true_multiply_adds(module, *inputs):
    """Fused kernels hide their products from torch's counter."""
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    with (
        sdpa_kernel(SDPBackend.MATH),
        torch.backends.mkldnn.flags(enabled=False),
        FlopCounterMode(display=False) as counter,
    ):
        module(*inputs)
    return counter.get_total_flops() // 2


def operators_run(module, *inputs):
    import torch

    with torch.no_grad():
        for _ in range(5):
            module(*inputs)
        with torch.profiler.profile() as profiler:
            module(*inputs)
    return [event.name.removeprefix("aten::") for event in profiler.events()]
