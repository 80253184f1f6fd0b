"""Derive what reading a TensorFlow model needs from the installed TensorFlow.

The schemas and the operators' definitions are the TensorFlow Authors', under Apache-2.0.

Usage: python tools/derive_tf_schemas.py [--output FOLDER]
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from tensorflow.core.example import example_pb2
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2
from tensorflow.python.client import pywrap_tf_session

from tensortune.graph.formats.tf.attributes import decode

COMMITTED = Path(__file__).parents[1] / "src/tensortune/graph/formats/tf"


def with_imports(file: FileDescriptor) -> Iterator[FileDescriptor]:
    for imported in file.dependencies:
        yield from with_imports(imported)
    yield file


def schemas() -> bytes:
    roots = saved_model_pb2.DESCRIPTOR, tensor_bundle_pb2.DESCRIPTOR, example_pb2.DESCRIPTOR
    derived = FileDescriptorSet()
    for file in dict.fromkeys(each for root in roots for each in with_imports(root)):
        derived.file.add().ParseFromString(file.serialized_pb)
        derived.file[-1].ClearField("options")
    return derived.SerializeToString(deterministic=True)


def definition(op: op_def_pb2.OpDef) -> list[object]:
    """Return the fields of `definitions.Definition`."""
    outputs = [
        [arg.name, arg.type or arg.type_attr or arg.type_list_attr, arg.number_attr]
        for arg in op.output_arg
    ]
    plain = (a for a in op.attr if a.HasField("default_value") and "tensor" not in a.type)
    defaults = {each.name: decode(each.default_value) for each in plain}
    # TensorFlow 1 changes variables through references, in operators not marked as stateful.
    takes_reference = any(arg.is_ref for arg in op.input_arg)
    return [outputs, defaults, op.is_stateful or takes_reference]


def definitions() -> str:
    registered = pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    ops = op_def_pb2.OpList.FromString(registered).op
    lines = [f'"{op.name}":{json.dumps(definition(op), separators=(",", ":"))}' for op in ops]
    return "{\n" + ",\n".join(sorted(lines)) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=COMMITTED)
    output = parser.parse_args().output
    (output / "schemas.binpb").write_bytes(schemas())
    (output / "definitions.json").write_text(definitions(), encoding="utf-8")


if __name__ == "__main__":
    main()
