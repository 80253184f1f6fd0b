"""Build the candidate in which each layer's attention is one operator of onnxruntime's."""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from onnx.numpy_helper import from_array
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.onnx_model import OnnxModel
from onnxruntime.transformers.optimizer import optimize_by_fusion

from tensortune.core.quantities import counted
from tensortune.optimize.targets.onnx.block_skip_layernorm import keep_residuals_apart
from tensortune.optimize.targets.onnx.candidate_files import (
    first_file,
    with_constant_weights,
    write_like,
)
from tensortune.optimize.targets.onnx.graphs import operators, outline
from tensortune.optimize.targets.onnx.masked_attention import fuse_masked
from tensortune.optimize.targets.onnx.sessions import inner_values
from tensortune.optimize.types import Arrays, Artifact, BuildContext, Inapplicable, Options

FUSED_OPERATORS = ("Attention", "MultiHeadAttention")
BEHIND_SOFTMAX = ("Cast", "Identity", "Mul", "Where")
"""What may stand between the softmax and the product with the values."""
GPT2_STEPS = {("MatMul", "Div"), ("Sub", "Softmax")}
"""Each of the optimiser's patterns for GPT-2 has one of these. Newer exports have neither."""
UNKNOWN = "onnxruntime's transformer optimiser does not know its kind of attention"


def fuse(folder: Path, context: BuildContext, original: Artifact, options: Options) -> list[str]:
    start = first_file(context, original)
    plain = outline(start)
    if not _contexts(plain.graph):
        raise Inapplicable
    if _kind(plain) == "gpt2" and GPT2_STEPS.isdisjoint(_steps(plain.graph)):
        raise Inapplicable(UNKNOWN)
    model = with_constant_weights(start)
    before = _fused_layers(model)
    model = _fused(model, context.examples[0])
    if not (layers := _fused_layers(model) - before):
        raise Inapplicable(UNKNOWN)
    keep_residuals_apart(model)
    told = f"onnxruntime's transformer optimiser fused the attention of {counted(layers, 'layer')}."
    return [told, *write_like(start, model, folder, options)]


def _kind(model: Any) -> str:
    """Return the optimiser's name for this kind of model.

    GPT-2 projects to queries, keys and values at once. BERT's patterns cover ViT's too.
    """
    return "gpt2" if operators(model)["Split"] >= len(_contexts(model.graph)) else "bert"


def _steps(graph: Any) -> set[tuple[str, str]]:
    """Return the pairs of operators of which the second reads the first."""
    makers = {name: node.op_type for node in graph.node for name in node.output}
    return {(makers.get(name, ""), node.op_type) for node in graph.node for name in node.input}


def _fused(model: Any, example: Arrays) -> Any:
    kind = _kind(model)
    options = FusionOptions(kind)
    # By default a mask is reduced to a length, which is wrong unless all padding is on the right.
    options.use_raw_attention_mask(True)
    options.enable_skip_layer_norm = False  # It is slower than its parts.
    options.enable_embed_layer_norm = False  # It gains nothing, and guesses at the positions.
    heads, width = _heads_and_width(model, example)
    if heads:
        model = fuse_masked(model, heads)
    _scale_by_division(model)
    return optimize_by_fusion(model, kind, heads, width, options).model


def _scale_by_division(model: Any) -> None:
    """Divide the scores instead of multiplying them.

    Where there is no mask, as in ViT, the optimiser only knows that form.
    """
    finder = OnnxModel(model)
    scores = {node.input[0] for node in model.graph.node if node.op_type == "Softmax"}
    for node in model.graph.node:
        if node.op_type == "Mul" and node.output[0] in scores:
            factor = finder.get_constant_value(node.input[1])
            if factor is not None and factor.size == 1 and factor.item():
                node.op_type, node.input[1] = "Div", f"{node.output[0]}/divisor"
                divisor = np.asarray(1 / factor, factor.dtype)
                model.graph.initializer.append(from_array(divisor, node.input[1]))


def _fused_layers(model: Any) -> int:
    counts = operators(model)
    return sum(counts[name] for name in FUSED_OPERATORS)


def _contexts(graph: Any) -> list[str]:
    """Return the products of attention's weights with its values."""
    weights = {each.name for each in graph.initializer}
    shares, found = set[str](), []
    for node in graph.node:
        if node.op_type == "Softmax" or (node.op_type in BEHIND_SOFTMAX and shares & {*node.input}):
            shares.add(node.output[0])
        elif node.op_type == "MatMul" and node.input[0] in shares and node.input[1] not in weights:
            found.append(node.output[0])
    return found


def _heads_and_width(model: Any, example: Arrays) -> tuple[int, int]:
    """Measure both in a run, as exports often leave the number of heads to a reshape's -1.

    If the layers differ, return zeros, which let the optimiser look for itself.
    """
    values = chain(*inner_values(model, _contexts(model.graph), [example]))
    sizes = {(each.shape[1], each.shape[1] * each.shape[3]) for each in values if each.ndim == 4}
    return sizes.pop() if len(sizes) == 1 else (0, 0)
