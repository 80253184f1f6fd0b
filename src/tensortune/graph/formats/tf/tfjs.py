"""Read a TensorFlow.js graph model, whose `model.json` is a GraphDef in protobuf's JSON form."""

import json
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import contents
from tensortune.graph.formats.tf.constants import Constant
from tensortune.graph.formats.tf.pipeline import Source, build
from tensortune.graph.formats.tf.runtime_optimizations import TFJS
from tensortune.graph.formats.tf.schemas import message
from tensortune.graph.formats.tf.shards import read_manifest
from tensortune.graph.formats.tf.signatures import ends
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model

CONVERSION = (
    "tensorflowjs_converter --input_format tfjs_layers_model --output_format tfjs_graph_model"
)
MALFORMED = (json_format.Error, LookupError, TypeError, ValueError, AttributeError, RecursionError)


def read(path: Path, given: InputOptions) -> Model:
    description = _description(path)
    try:
        graph = _message(description["modelTopology"], "GraphDef")
        older = (description.get("userDefinedMetadata") or {}).get("signature")
        signature = _message(description.get("signature") or older or {}, "SignatureDef")
        weights = read_manifest(path, description.get("weightsManifest") or [])
    except MALFORMED as error:
        cause = f"{type(error).__name__}: {error}"[:200]
        raise UsageError(f"{path} is not a valid TensorFlow.js graph model ({cause}).") from error

    def read_constant(node: Any) -> Constant:
        if node.name not in weights:
            raise UsageError(f"{path} lists no weight for its constant {node.name}.")
        return weights[node.name]

    nodes, outputs = list(graph.node), ends(signature.outputs)
    # Old converters also list the variables that they froze as inputs.
    frozen = {f"{name}:0" for name in weights}
    named = {name: end for name, end in ends(signature.inputs).items() if end.tensor not in frozen}
    inputs = {name.removesuffix(":0"): end for name, end in named.items()}
    source = Source(path, "tfjs", TFJS, nodes, graph.library, inputs, outputs, read_constant)
    return build(source, given)


def _description(path: Path) -> Any:
    try:
        description = json.loads(contents(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is truncated, or not JSON: {error}.") from error
    topology = description.get("modelTopology") if isinstance(description, dict) else None
    if isinstance(topology, dict) and topology.get("node"):
        return description
    if isinstance(topology, dict) and topology.keys() & {"model_config", "class_name"}:
        command = f"{CONVERSION} {path} FOLDER"
        raise UsageError(f"{path} is a layers model, which holds no graph. Convert it: {command}")
    raise UsageError(f"{path} is not a TensorFlow.js graph model: `modelTopology` has no nodes.")


def _message(value: Any, kind: str) -> Any:
    return json_format.ParseDict(value, message(kind), ignore_unknown_fields=True)
