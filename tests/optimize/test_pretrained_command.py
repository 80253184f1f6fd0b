"""One command takes a real model from its name to a file that onnxruntime runs alone."""

import json
import os

import numpy as np
import pytest
from harness import invoke

pytestmark = pytest.mark.framework
NAME = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = [
    "Short.",
    "The ferry leaves at seven, unless the wind turns before dawn.",
    "A kettle takes longer to boil on a cold day, and longer still if it is watched. " * 5,
]


def test_a_pretrained_encoder_is_right_on_left_padded_sentences(folder, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    import onnxruntime
    import torch
    import transformers

    flags = "--target", "onnx", "--threads", 1, "--batch-size", 1, "--format", "json"
    result = invoke("optimize", f"hf:{NAME}", "-o", "fast", *flags)
    assert result.exit_code == 0, result.output
    statuses = {each["name"]: each["status"] for each in json.loads(result.stdout)["candidates"]}
    assert statuses["exported"] == statuses["fused attention"] == "verified"
    assert sorted(os.listdir("fast")) == ["model.onnx", "report.html", "report.json"]

    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME, padding_side="left")
    inputs = tokenizer(SENTENCES, padding=True, return_tensors="pt")
    assert inputs["attention_mask"][:, 0].tolist() == [0, 0, 1]
    with torch.no_grad():
        expected = transformers.BertModel.from_pretrained(NAME)(**inputs)
    session = onnxruntime.InferenceSession("fast/model.onnx", providers=["CPUExecutionProvider"])
    assert {each.name for each in session.get_inputs()} == set(inputs)
    assert [each.name for each in session.get_outputs()] == list(expected)
    outputs = session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()})
    for found, wanted in zip(outputs, expected.values(), strict=True):
        np.testing.assert_allclose(found, wanted.numpy(), atol=1e-4, strict=True)
