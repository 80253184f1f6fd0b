"""Fill and read all that describes an ONNX model."""

import onnx


def _parts(model):
    return [model, model.graph, *model.graph.input, *model.graph.output]


def with_metadata(model):
    model.domain, model.model_version = "com.example", 7
    model.producer_name, model.producer_version, model.graph.name = "trainer", "3.1", "ranker"
    for number, part in enumerate(_parts(model)):
        part.doc_string = f"Part {number}"
        part.metadata_props.add(key="labels", value=f"cat,dog,{number}")
    for port in _parts(model)[2:]:
        port.type.denotation = "TEXT"
    return model


def metadata_of(path):
    model = onnx.load(path, load_external_data=False)
    return [
        (model.domain, model.model_version, model.producer_name, model.producer_version),
        (model.graph.name, [port.type.denotation for port in _parts(model)[2:]]),
        [(p.doc_string, [(e.key, e.value) for e in p.metadata_props]) for p in _parts(model)],
    ]
