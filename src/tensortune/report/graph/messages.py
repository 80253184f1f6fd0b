"""The sentences that several formats of a graph's report share."""

from tensortune.core.quantities import counted, percent, scaled
from tensortune.core.results.graph import Explanation, Memory

FORMATS = {
    "saved_model": "SavedModel",
    "graphdef": "Frozen graph",
    "onnx": "ONNX",
    "torchscript": "TorchScript",
    "pt2": "Exported PyTorch program",
    "tfjs": "TensorFlow.js graph model",
}


def basis(explanation: Explanation) -> str:
    """Say what the nodes' shares of the time rest on."""
    is_measured = any(step.seconds is not None for step in explanation.steps)
    return "measured" if is_measured else "estimated"


def headline(explanation: Explanation) -> str:
    signature = f" ({explanation.signature})" if explanation.signature else ""
    setup = f" ({explanation.setup_nodes:,} not served)" if explanation.setup_nodes else ""
    arithmetic = sum(total.arithmetic for total in explanation.operators)
    is_partial = any(total.unknown for total in explanation.operators)
    operations = f"{scaled(arithmetic)} operations"
    if is_partial:
        operations = f"at least {operations}" if arithmetic else "unknown arithmetic"
    return (
        f"{FORMATS[explanation.format]}{signature}, {counted(explanation.nodes, 'node')}{setup}, "
        f"{counted(explanation.parameters, 'parameter')}, "
        f"{scaled(explanation.stored_bytes, 'B')} stored, {operations}"
    )


def schedule_line(explanation: Explanation) -> str:
    schedule = explanation.schedule
    if schedule is None:
        return "There is no schedule, as the graph has a cycle."
    gain = f"{1 / schedule.critical_share:.1f}"
    # Nodes that do no work of their own, and so set no width, still take time in a profile.
    nodes = f"up to {schedule.widest:,} nodes" if schedule.widest > 1 else "nodes"
    effect = f"Running {nodes} side by side could be {gain} times as fast."
    if gain == "1.0":
        effect = "Running nodes side by side gains nothing."
    return (
        f"The critical path has {counted(len(schedule.critical_path), 'node')} and "
        f"{percent(schedule.critical_share)} of the {basis(explanation)} time. {effect}"
    )


def memory_line(memory: Memory) -> str:
    batch = f" at batch size {memory.batch_size:,}" if memory.batch_size else ""
    tensors = f"{counted(memory.unknown_tensors, 'tensor')} of unknown size"
    if memory.unknown_tensors and not memory.without_reuse:
        return f"Peak memory{batch} is unknown: the model has {tensors}, and no others."
    peak = f"{'at least ' if memory.unknown_tensors else ''}{scaled(memory.with_reuse, 'B')}"
    caveat = f" That leaves out {tensors}." if memory.unknown_tensors else ""
    return (
        f"Estimated peak memory{batch}, beside the weights: {peak} with reuse of buffers, "
        f"{scaled(memory.without_reuse, 'B')} without.{caveat}"
    )
